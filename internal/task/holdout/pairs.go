package holdout

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
)

// The share of the rows that are still for training which each step takes.
const (
	testShare        = 0.1
	validationShare  = 1.0 / 9
	supervisionShare = 1.0 / 3
)

// role is what a row is used for. A pair that several rows list has the first of their roles.
type role uint8

const (
	message role = iota // the model reads it
	supervision
	validation
	test
)

// Ranked is the pairs of a task that ranks, as ranking.Ends.Pairs gives them.
type Ranked struct {
	ranking.Ends
	// Known is Training and Validation together.
	Training, Validation, Test, Known graph.Adjacency
	// Supervision is the training pairs that the loss asks for. No message crosses them, or the model would
	// learn to find the pairs that it reads.
	Supervision graph.Adjacency
	// Rule says in a few words how the test pairs were chosen.
	Rule string
}

// TakePairs splits the pairs of an undirected graph as their table does, else by time, else at random. It leaves
// only the messages in the graph.
func TakePairs(g Graph, seed uint64) (Split, error) {
	rows := listRows(g)
	roles, rule, err := assignRoles(rows, drawPairs(g, rows, seed))
	if err != nil {
		return Split{}, err
	}
	ends := ranking.EndsOf(g.Sets, g.Edges.Nodes())
	var upTo [test + 1]graph.Adjacency
	for last := range upTo {
		upTo[last] = subgraph(g.Edges, rows, func(row int) bool { return roles[row] <= role(last) })
	}
	only := func(r role) graph.Adjacency { return without(ends.Pairs(upTo[r]), ends.Pairs(upTo[r-1])) }
	r := &Ranked{
		Ends: ends, Rule: rule, Training: ends.Pairs(upTo[supervision]), Known: ends.Pairs(upTo[validation]),
		Supervision: only(supervision), Validation: only(validation), Test: only(test),
	}
	if len(r.Supervision.Sources) == 0 || len(r.Validation.Sources) == 0 {
		return Split{}, fault.Inputf("--task recommend: the split (%s) leaves %d pairs for training and %d others for validation, "+
			"too few to learn from; a pair that comes again counts only once", rule, len(r.Training.Sources), len(r.Validation.Sources))
	}
	*g.Edges = upTo[message]
	return Split{Ranked: r, Answering: new(upTo[validation])}, nil
}

// listRows returns the graph's rows or, if it came from no table, its edges.
func listRows(g Graph) *graph.Pairs {
	if g.Rows != nil {
		return g.Rows
	}
	rows := &graph.Pairs{}
	for target := range int32(g.Edges.Nodes()) {
		for edge := g.Edges.Offsets[target]; edge < g.Edges.Offsets[target+1] && g.Edges.Sources[edge] < target; edge++ {
			rows.Sources, rows.Targets = append(rows.Sources, g.Edges.Sources[edge]), append(rows.Targets, target)
			if g.Edges.Weights != nil {
				rows.Weights = append(rows.Weights, g.Edges.Weights[edge])
			}
		}
	}
	return rows
}

// drawPairs returns a random number for each row that depends only on the ids of its ends, in either order.
func drawPairs(g Graph, rows *graph.Pairs, seed uint64) []float64 {
	keys, draws := ranking.Keys(graph.NodeSet{Count: int32(g.Edges.Nodes())}, g.ID), make([]float64, len(rows.Sources))
	for row, source := range rows.Sources {
		pair := keys[source].With(0) + keys[rows.Targets[row]].With(0)
		draws[row] = float64((pair + keyed.New(seed, keyed.Withholding)).With(0))
	}
	return draws
}

func assignRoles(rows *graph.Pairs, draws []float64) (roles []role, rule string, err error) {
	roles = make([]role, len(draws))
	switch {
	case rows.Splits != nil:
		rule = "as the table says"
		for row, split := range rows.Splits {
			roles[row] = [...]role{graph.Validation: validation, graph.Test: test}[split]
		}
	case rows.Times != nil:
		rule = "by time"
		if !takeLast(roles, rows.Times, testShare, test) {
			return nil, "", fault.Inputf("all pairs have the same time, so they cannot be split by it; " +
				"pass --time-column none to split them at random")
		}
	default:
		rule = "at random"
		takeLast(roles, draws, testShare, test)
	}
	if !slices.Contains(roles, validation) && !takeLast(roles, rows.Times, validationShare, validation) {
		takeLast(roles, draws, validationShare, validation)
	}
	takeLast(roles, draws, supervisionShare, supervision)
	return roles, rule, nil
}

// takeLast gives a role to about some share of the messages, the last in an order. Equals stay
// together, so it fails if all are equal, or the order is nil.
func takeLast(roles []role, order []float64, share float64, taken role) bool {
	var sorted []float64
	for row, place := range order {
		if roles[row] == message {
			sorted = append(sorted, place)
		}
	}
	slices.Sort(sorted)
	cut, goal := 0, (1-share)*float64(len(sorted))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] != sorted[i-1] && (cut == 0 || math.Abs(float64(i)-goal) < math.Abs(float64(cut)-goal)) {
			cut = i
		}
	}
	for row, place := range order {
		if cut > 0 && roles[row] == message && place >= sorted[cut] {
			roles[row] = taken
		}
	}
	return cut > 0
}

// subgraph returns the edges of a that some rows list, with the weights of those rows alone.
func subgraph(a *graph.Adjacency, rows *graph.Pairs, keep func(row int) bool) graph.Adjacency {
	kept := a.Clone()
	kept.Weights = make([]float32, len(a.Sources))
	for row, source := range rows.Sources {
		target, weight := rows.Targets[row], float32(1)
		if source == target || !keep(row) {
			continue
		}
		if rows.Weights != nil {
			weight = rows.Weights[row]
		}
		forth, _ := find(a, source, target)
		back, _ := find(a, target, source)
		kept.Weights[forth] += weight
		kept.Weights[back] += weight
	}
	kept.Remove(func(edge int32) bool { return kept.Weights[edge] == 0 })
	if a.Weights == nil {
		kept.Weights = nil
	}
	return kept
}

// without takes the pairs of b out of a, and returns it.
func without(a, b graph.Adjacency) graph.Adjacency {
	gone := make([]bool, len(a.Sources))
	for source := range int32(b.Nodes()) {
		for _, target := range b.SourcesOf(int(source)) {
			at, _ := find(&a, target, source)
			gone[at] = true
		}
	}
	a.Remove(func(pair int32) bool { return gone[pair] })
	return graph.Adjacency{Offsets: a.Offsets, Sources: slices.Clone(a.Sources)}
}
