package partition

import (
	"sort"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// piece is what Join learns of a part's rows of one type at the first reading: those that a view keeps, in their new order.
type piece struct {
	nodes, labels     []int32
	targets           dataset.Targets
	splits            []dataset.Split
	features          dataset.Features // only the shape of dense ones
	degrees           []int32          // each row's kept edges
	weighted, related bool             // the edges have weights, and relations

	// places gives each of the part's rows of the type, which begin at firstRow, its place among the kept ones, or leftOut.
	places   []int32
	firstRow int
	// byStage counts them all.
	byStage [dataset.Predicting + 1]int
}

// newPieces returns one for each type.
func newPieces(part *Part, view *View) (pieces []*piece) {
	places, kept := make([]int32, len(part.Nodes)), make([]bool, len(part.Nodes)+len(part.Halo))
	rows := make([]int32, 0, len(part.Nodes))
	matrices, end := part.featuresByType(), 0
	for _, features := range matrices {
		p := &piece{places: places[end:][:features.Rows], firstRow: end, weighted: part.Adjacency.Weights != nil, related: part.Adjacency.Relations != nil}
		pieces, end = append(pieces, p), end+features.Rows
		for row := p.firstRow; row < end; row++ {
			stage := view.stageOf(part.Splits, part.Stages, row)
			p.byStage[stage]++
			kept[row], places[row] = stage <= view.Stage, leftOut
			if kept[row] {
				places[row] = int32(len(rows))
				rows = append(rows, int32(row))
			}
		}
	}
	for row := range part.Halo {
		kept[len(part.Nodes)+row] = view.keepsHalo(part, row)
	}

	sample, degrees := survey(&part.Adjacency, rows, places, kept)
	orders := make([][]int32, len(pieces))
	for _, place := range view.order(sample) {
		nodeType := sort.Search(len(pieces)-1, func(i int) bool { return int(rows[place]) < pieces[i+1].firstRow })
		orders[nodeType] = append(orders[nodeType], place)
	}
	for nodeType, p := range pieces {
		p.degrees = graph.Pick(degrees, orders[nodeType])
		p.take(part, &matrices[nodeType], graph.Pick(rows, orders[nodeType]))
	}
	return pieces
}

// take copies some of a part's rows, in the order given. features are those of the piece's type.
func (p *piece) take(part *Part, features *dataset.Features, rows []int32) {
	p.nodes, p.labels, p.splits = graph.Pick(part.Nodes, rows), graph.Pick(part.Labels, rows), graph.Pick(part.Splits, rows)
	p.targets, p.features = part.Targets.Select(rows), dataset.Features{Rows: len(rows), Cols: features.Cols}
	for place := range rows {
		rows[place] -= int32(p.firstRow)
		p.places[rows[place]] = int32(place)
	}
	if features.Sparse() {
		p.features = features.Select(rows)
	}
}

// isLike reports whether two pieces can be of one type of one graph.
func (p *piece) isLike(other *piece) bool {
	return p.features.Cols == other.features.Cols && p.features.Sparse() == other.features.Sparse() &&
		p.weighted == other.weighted && p.related == other.related && p.targets.Type() == other.targets.Type()
}

// OrderingEdges is how many of a row's edges within its part, at most, decide its place. More would cost time and change little.
const OrderingEdges = 16

// survey counts the kept edges of some rows, and returns an even sample of those among the rows, by their places.
func survey(edges *dataset.Adjacency, rows, places []int32, kept []bool) (sample *coarsen.Graph, degrees []int32) {
	// Each row has room for as many as it may have, and the gaps are closed afterwards.
	offsets := make([]int32, len(rows)+1)
	for place, row := range rows {
		offsets[place+1] = offsets[place] + min(edges.Offsets[row+1]-edges.Offsets[row], OrderingEdges)
	}
	neighbours, counts := make([]int32, offsets[len(rows)]), make([]uint8, len(rows))
	degrees = make([]int32, len(rows))
	overRows(len(rows), edges.Sources, func(first, end int) {
		var inside []int32
		for place := first; place < end; place++ {
			inside = inside[:0]
			for _, source := range edges.SourcesOf(int(rows[place])) {
				if !kept[source] {
					continue
				}
				degrees[place]++
				if int(source) < len(places) {
					inside = append(inside, source)
				}
			}
			own := neighbours[offsets[place]:][:min(len(inside), OrderingEdges)]
			for i := range own {
				own[i] = places[inside[int64(i)*int64(len(inside))/int64(len(own))]]
			}
			counts[place] = uint8(len(own))
		}
	})
	next := int32(0)
	for place, count := range counts {
		copy(neighbours[next:], neighbours[offsets[place]:][:count])
		offsets[place], next = next, next+int32(count)
	}
	offsets[len(rows)] = next
	return &coarsen.Graph{Offsets: offsets, Neighbours: neighbours[:next]}, degrees
}

// overRows spreads work on the edges of some rows over all cores, unless those lie in a file, which is read in order.
func overRows(rows int, edges []int32, work func(first, end int)) {
	const leastRows = 1 << 14
	if scratch.InFile(edges) {
		work(0, rows)
	} else {
		spread.Over(rows, leastRows, work)
	}
}

func (v *View) order(sample *coarsen.Graph) []int32 {
	if v.Unordered {
		return graph.Span(0, sample.Nodes())
	}
	return coarsen.Order(sample)
}

// stageOf returns the first stage that sees the node at row of a part's lists.
func (v *View) stageOf(splits []dataset.Split, stages []dataset.Stage, row int) dataset.Stage {
	switch {
	case v.Inductive && splits[row] == dataset.Test:
		return dataset.Predicting
	case stages == nil:
		return dataset.Training
	}
	return stages[row]
}

func (v *View) keeps(splits []dataset.Split, stages []dataset.Stage, row int) bool {
	return v.stageOf(splits, stages, row) <= v.Stage
}

func (v *View) keepsHalo(part *Part, row int) bool {
	return !v.DropCut && v.keeps(part.HaloSplits, part.HaloStages, row)
}
