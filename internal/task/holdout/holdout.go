// Package holdout sets edges of a graph aside, to score embeddings on links
// that no message ever crossed.
package holdout

import (
	"math/rand/v2"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// One edge in so many goes to validation, and to the test.
const (
	validationEvery = 20
	testEvery       = 10
)

// Pairs is some edges, and as many pairs of nodes that no edge joins.
type Pairs struct{ Edges, NonEdges [][2]int32 }

// Split is what was taken out of a graph.
type Split struct{ Validation, Test Pairs }

// Edges returns how many edges were taken.
func (s *Split) Edges() int { return len(s.Validation.Edges) + len(s.Test.Edges) }

// Take removes 5% of an undirected graph's edges for validation and 10% for
// the test, in both directions.
func Take(graph *dataset.Graph, seed uint64) (*Split, error) {
	a := &graph.Adjacency
	nodes, edges := a.Nodes(), len(a.Sources)/2
	validation, test := max(edges/validationEvery, 1), max(edges/testEvery, 1)
	if edges <= validation+test {
		return nil, fault.Inputf("--task link: %s has %d edges, too few to train, validate and test on", graph.Name, edges)
	}
	if missing := nodes*(nodes-1)/2 - edges; missing < validation+test {
		return nil, fault.Inputf("--task link: only %d pairs of nodes in %s have no edge, too few to tell edges from", missing, graph.Name)
	}

	// Selection sampling: each edge is taken with the chance that leaves exact totals.
	random, s := rand.New(rand.NewPCG(seed, 0)), new(Split)
	for target := range int32(nodes) {
		for _, source := range a.SourcesOf(int(target)) {
			if source > target {
				break
			}
			switch draw := random.IntN(edges); {
			case draw < validation:
				s.Validation.add(a, source, target, random)
				validation--
			case draw < validation+test:
				s.Test.add(a, source, target, random)
				test--
			}
			edges--
		}
	}
	remove(a, s.Validation.Edges, s.Test.Edges)
	return s, nil
}

func (p *Pairs) add(a *dataset.Adjacency, u, v int32, random *rand.Rand) {
	p.Edges = append(p.Edges, [2]int32{u, v})
	for {
		u, v = random.Int32N(int32(a.Nodes())), random.Int32N(int32(a.Nodes()))
		if _, joined := find(a, u, v); u != v && !joined {
			p.NonEdges = append(p.NonEdges, [2]int32{u, v})
			return
		}
	}
}

// find returns the place of the edge from source to target.
func find(a *dataset.Adjacency, source, target int32) (int, bool) {
	at, found := slices.BinarySearch(a.SourcesOf(int(target)), source)
	return int(a.Offsets[target]) + at, found
}

func remove(a *dataset.Adjacency, lists ...[][2]int32) {
	gone := make([]bool, len(a.Sources))
	for _, edges := range lists {
		for _, edge := range edges {
			forth, _ := find(a, edge[0], edge[1])
			back, _ := find(a, edge[1], edge[0])
			gone[forth], gone[back] = true, true
		}
	}
	a.Remove(func(edge int32) bool { return gone[edge] })
}

// Score ranks the pairs by the dot product of their embeddings. It returns the
// ROC AUC, and the mean of −log σ(dot) over edges plus that of −log σ(−dot) over non-edges.
func (p Pairs) Score(embedding func(node int32) []float32) (auc, loss float64) {
	labels, dots := make([]int32, 0, 2*len(p.Edges)), make([]float32, 0, 2*len(p.Edges))
	for label, pairs := range [][][2]int32{p.NonEdges, p.Edges} {
		for _, pair := range pairs {
			var dot float32
			other := embedding(pair[1])
			for i, value := range embedding(pair[0]) {
				dot += value * other[i]
			}
			loss += score.LogisticLoss(float64(2*label-1) * float64(dot))
			labels, dots = append(labels, int32(label)), append(dots, dot)
		}
	}
	return score.NewRanking(labels, dots, 1).ROCAUC(), loss / float64(len(p.Edges))
}
