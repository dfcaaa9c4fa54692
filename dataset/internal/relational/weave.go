package relational

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// However many rows an entity has, a node hears only so many by one relation. Its features count them all.
var (
	timedWindow    = window{few: 8, most: 32}
	timelessWindow = window{few: 32, most: 128}
)

// weaver finds the rows that can reach an example, and their edges. It numbers them as the examples, oldest first,
// come to need them, so that no later row changes the number of an earlier one.
type weaver struct {
	*builder
	sets   []nodeSet // by table
	joints []*joint
	queue  []node
}

// nodeSet is the rows of one table that are nodes.
type nodeSet struct {
	rows     []int32
	numbers  []int32 // by row: one more than its place in rows, or 0
	neededBy []int32 // by node: the first example that it reaches
	joints   []*joint
}

type node struct {
	table  int
	number int32
}

// joint is a relation in the making.
type joint struct {
	columns.Relation
	from  int // a table
	trail *trail
	// fades says that older rows weigh less.
	fades   bool
	edges   arrays.Edges
	trained bool // some edge ends in a node of the training period
}

func (b *builder) weave(ctx context.Context) *weaver {
	w := &weaver{builder: b, sets: make([]nodeSet, len(b.Tables))}
	for _, table := range b.plan.Types {
		w.sets[table].numbers = make([]int32, b.Tables[table].Rows)
	}
	examples := len(b.order)
	w.sets[b.Target] = nodeSet{rows: graph.Span(0, examples), numbers: graph.Span(1, examples+1), neededBy: graph.Span(0, examples)}
	for _, r := range b.plan.Relations {
		j := &joint{Relation: r, from: b.schema.SourceOf(r.Path), trail: b.trailOf(&r.Path)}
		j.fades = len(r.Keys) > 0 && b.dated(&r.Path) && b.plan.Span > 0 && (r.To == b.Target || !b.timed)
		w.joints, w.sets[r.To].joints = append(w.joints, j), append(w.sets[r.To].joints, j)
	}
	var latest []int32
	for i, example := range b.order {
		if i%1024 == 0 && ctx.Err() != nil {
			break
		}
		w.queue = append(w.queue[:0], node{b.Target, example})
		for next := 0; next < len(w.queue); next++ { //nolint:intrange // the queue grows
			latest = w.connect(w.queue[next], example, latest)
		}
	}
	return w
}

// connect gives a node its sources, and queues those that are new. It returns its scratch space.
func (w *weaver) connect(to node, example int32, latest []int32) []int32 {
	set, size := &w.sets[to.table], timelessWindow
	if w.timed {
		size = timedWindow
	}
	asker := set.rows[to.number]
	now, training := w.now(to.table, asker), w.timeOf(w.Target, example) <= w.TrainingEnd
	for _, j := range set.joints {
		latest = j.trail.appendLatest(latest[:0], w.entityOf(to.table, asker, &j.Path), now, size)
		for _, row := range latest {
			source := j.trail.sources[row]
			if j.from == to.table && source == asker {
				continue
			}
			j.edges.Add(w.include(j.from, source, example), to.number)
			j.trained = j.trained || training
			if j.fades {
				j.edges.Weights = append(j.edges.Weights, fade((now-j.trail.known[row])/w.plan.Span))
			}
		}
	}
	return latest
}

// fade returns the weight of a row of some age, in spans. It is a half at a fiftieth of the span.
func fade(age float64) float32 { return float32(1 / (1 + 50*math.Min(age, 1))) }

// include returns a row's number among the nodes of its table.
func (w *weaver) include(table int, row, example int32) int32 {
	set := &w.sets[table]
	if set.numbers[row] == 0 {
		w.queue = append(w.queue, node{table, int32(len(set.rows))})
		set.rows, set.neededBy = append(set.rows, row), append(set.neededBy, example)
		set.numbers[row] = int32(len(set.rows))
	}
	return set.numbers[row] - 1
}

// dropUntrained takes the relations that training never crosses out of the plan, and the types that only they reach.
// Their weights would stay as they were drawn. With times, that is the fate of most relations from a table to an older one.
func (w *weaver) dropUntrained() {
	w.joints = slices.DeleteFunc(w.joints, func(j *joint) bool { return !j.trained })
	p := w.plan
	p.Relations = nil
	for _, j := range w.joints {
		p.Relations = append(p.Relations, j.Relation)
	}
	p.Types = slices.DeleteFunc(p.Types, func(table int) bool {
		return table != w.Target && !slices.ContainsFunc(w.joints, func(j *joint) bool { return j.from == table })
	})
}

// graph puts the nodes and the edges together.
func (w *weaver) graph(ofExamples graph.Features) (*loading.Graph, error) {
	var schema graph.Schema
	features := []graph.Features{ofExamples}
	for i, table := range w.plan.Types {
		if i > 0 {
			features = append(features, w.describeRows(table))
		}
		schema.Types = append(schema.Types, graph.NodeType{Name: w.Tables[table].Name, Features: features[i].Cols})
	}
	var edges []arrays.Edges
	for _, j := range w.joints {
		from, to := slices.Index(w.plan.Types, j.from), slices.Index(w.plan.Types, j.To)
		schema.Relations = append(schema.Relations, graph.Relation{Name: w.name(j.To, &j.Path), From: from, To: to})
		edges = append(edges, j.edges)
	}
	return loading.NewTypedGraph(schema, features, edges)
}

// describeRows returns the features of a table's nodes: their columns, and the number of their children in each
// relation, which a mean does not tell. A type with neither has one feature that is 0.
func (w *weaver) describeRows(table int) graph.Features {
	rows, own := w.sets[table].rows, w.Tables[table].Features
	down := slices.DeleteFunc(slices.Clone(w.joints), func(j *joint) bool { return j.To != table || len(j.Keys) == 0 })
	counts := graph.Features{Rows: len(rows), Cols: len(down)}
	if own.Cols == 0 {
		counts.Cols = max(counts.Cols, 1)
	}
	counts.Values = make([]float32, counts.Rows*counts.Cols)
	for number, row := range rows {
		for i, j := range down {
			children := len(j.trail.upTo(row, w.now(table, row)))
			counts.Values[number*counts.Cols+i] = float32(history.Squash(float64(children)) / 2)
		}
	}
	if own.Cols == 0 {
		return counts
	}
	features := graph.Beside(own.Select(rows), counts, own.Sparse())
	w.clearAges(table, &features)
	return features
}

// label gives the examples their labels. Every other node has the time and the stage of the first example that needs it.
func (w *weaver) label(g *loading.Graph) {
	from := w.Labelled
	g.Name, g.Encoding, g.Classes, g.Split = from.Name, w.Encoding, from.Classes, from.Split
	copy(g.Labels, from.Labels)
	copy(g.Splits, from.Splits)
	others := g.Nodes() - len(from.Labels)
	switch t := from.Targets; t.Type() {
	case graph.NumberLabel:
		g.Targets.Numbers = slices.Concat(t.Numbers, make([]float64, others))
	case graph.TagLabels:
		g.Targets = graph.Targets{TagOffsets: slices.Concat(t.TagOffsets, slices.Repeat([]int32{int32(len(t.Tags))}, others)), Tags: t.Tags}
	}
	var neededBy []int32
	for _, table := range w.plan.Types {
		neededBy = append(neededBy, w.sets[table].neededBy...)
	}
	g.Times, g.Stages = graph.Pick(w.Tables[w.Target].Times, neededBy), graph.Pick(from.Stages, neededBy)
}

// ids names the other tables' nodes only if asked to. Explanations list those names, and they seed the spectral vectors.
func (w *weaver) ids(ofAll bool) []string {
	ids := slices.Clone(w.Labelled.IDs)
	for _, table := range w.plan.Types[1:] {
		t := w.Tables[table]
		for _, row := range w.sets[table].rows {
			switch {
			case !ofAll:
				ids = append(ids, "")
			case t.IDs != nil:
				ids = append(ids, graph.JoinID(t.Name, t.IDs[row]))
			default:
				ids = append(ids, graph.JoinID(t.Name, strconv.Itoa(int(row))))
			}
		}
	}
	return ids
}
