// Package holdout sets edges of a graph aside, to score embeddings on links
// that no message ever crossed.
package holdout

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// One edge in so many goes to validation, and to the test.
const (
	validationEvery = 20
	testEvery       = 10
)

// Pairs has four nodes for each held-out edge: its ends, then a negative sample, two nodes of the same kinds that no edge joins.
type Pairs []int32

// Edges returns the number of held-out edges.
func (p Pairs) Edges() int { return len(p) / 4 }

// From returns the edges that start at one of nodes, with their negative samples.
func (p Pairs) From(nodes []int32) (kept Pairs) {
	nodes = slices.Sorted(slices.Values(nodes))
	for ends := range slices.Chunk(p, 4) {
		if _, found := slices.BinarySearch(nodes, ends[0]); found {
			kept = append(kept, ends...)
		}
	}
	return kept
}

// Graph is one from which edges are to be taken.
type Graph struct {
	Edges *graph.Adjacency
	Sets  graph.NodeSets
	ID    func(node int) string
	Rows  *graph.Pairs // of the table of edges; may be nil
}

// Split is what was taken out of a graph.
type Split struct {
	Validation, Test Pairs
	Kinds            Kinds
	Ranked           *Ranked // in their place, for a task that ranks
	// Answering holds the edges from which the answers that are written come.
	Answering *graph.Adjacency
}

// Take removes 5% of an undirected graph's edges for validation and 10% for
// the test, in both directions.
func Take(a *graph.Adjacency, sets graph.NodeSets, seed uint64) (s Split, err error) {
	nodes, edges := a.Nodes(), len(a.Sources)/2
	validation, test := max(edges/validationEvery, 1), max(edges/testEvery, 1)
	if edges <= validation+test {
		return s, fault.Inputf("--task link: the graph has %d edges, too few to train, validate and test on", edges)
	}
	s.Kinds = kindsOf(a, sets)
	byKind := s.Kinds.Group(graph.Span(0, nodes))
	if err := checkRoom(a, s.Kinds, byKind[:]); err != nil {
		return s, err
	}

	// Selection sampling: each edge is taken with the chance that leaves exact totals.
	// A negative sample of other kinds is drawn again from a second stream, so that they do not change which edges are taken.
	random, second := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
	withNegative := func(u, v int32) Pairs {
		x, y := nonEdge(a, func() (int32, int32) { return random.Int32N(int32(nodes)), random.Int32N(int32(nodes)) })
		if s.Kinds[x] != s.Kinds[u] || s.Kinds[y] != s.Kinds[v] {
			us, vs := byKind[s.Kinds[u]], byKind[s.Kinds[v]]
			x, y = nonEdge(a, func() (int32, int32) { return us[second.IntN(len(us))], vs[second.IntN(len(vs))] })
		}
		return Pairs{u, v, x, y}
	}
	for target := range int32(nodes) {
		for _, source := range a.SourcesOf(int(target)) {
			if source > target {
				break
			}
			switch draw := random.IntN(edges); {
			case draw < validation:
				s.Validation = append(s.Validation, withNegative(source, target)...)
				validation--
			case draw < validation+test:
				s.Test = append(s.Test, withNegative(source, target)...)
				test--
			}
			edges--
		}
	}
	s.Answering = new(a.Clone())
	remove(a, slices.Concat(s.Validation, s.Test))
	return s, nil
}

// checkRoom refuses a graph in which nearly every pair of some two kinds is an edge.
func checkRoom(a *graph.Adjacency, kinds Kinds, byKind [][]int32) error {
	edges := make([][math.MaxUint8 + 1]int64, len(byKind))
	for target, kind := range kinds {
		for _, source := range a.SourcesOf(target) {
			edges[kind][kinds[source]]++
		}
	}
	for from := range edges {
		for to, count := range edges[from] {
			missing := int64(len(byKind[from]))*int64(len(byKind[to])) - count
			if from == to {
				missing -= int64(len(byKind[from]))
			}
			if count > 0 && missing <= count/validationEvery+count/testEvery {
				return fault.Inputf("--task link: only %d pairs of nodes that could have an edge have none, too few to tell edges from", missing)
			}
		}
	}
	return nil
}

// nonEdge draws until it has two nodes that no edge joins.
func nonEdge(a *graph.Adjacency, draw func() (int32, int32)) (int32, int32) {
	for {
		u, v := draw()
		if _, joined := find(a, u, v); u != v && !joined {
			return u, v
		}
	}
}

// find returns the place of the edge from source to target.
func find(a *graph.Adjacency, source, target int32) (int, bool) {
	at, found := slices.BinarySearch(a.SourcesOf(int(target)), source)
	return int(a.Offsets[target]) + at, found
}

func remove(a *graph.Adjacency, pairs Pairs) {
	gone := make([]bool, len(a.Sources))
	for ends := range slices.Chunk(pairs, 4) {
		forth, _ := find(a, ends[0], ends[1])
		back, _ := find(a, ends[1], ends[0])
		gone[forth], gone[back] = true, true
	}
	a.Remove(func(edge int32) bool { return gone[edge] })
}

// Dots returns the product of the embeddings of each edge, then of its negative sample.
func (p Pairs) Dots(embedding func(node int32) []float32) []float32 {
	dots := make([]float32, len(p)/2)
	for pair := range dots {
		other := embedding(p[2*pair+1])
		for i, value := range embedding(p[2*pair]) {
			dots[pair] += value * other[i]
		}
	}
	return dots
}

// Score returns the ROC AUC of some Dots, and the mean of −log σ(edge's) − log σ(−negative sample's).
func Score(dots []float32) (auc, loss float64) {
	labels := slices.Repeat([]int32{1, 0}, len(dots)/2)
	for i, label := range labels {
		loss += score.LogisticLoss(float64(2*label-1) * float64(dots[i]))
	}
	return score.NewRanking(labels, dots, 1).ROCAUC(), loss / float64(len(dots)/2)
}
