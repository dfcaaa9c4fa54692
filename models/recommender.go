package models

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
)

type (
	// Scoring says how a pair is scored: the Rank of the spectral projection, and the weight of each term.
	Scoring = ranking.Scoring
	// Match is a Node of a graph in a list of the best, with its Score.
	Match = ranking.Match
)

// Recommender ranks the nodes of one graph by a model that embeds them. It is safe for concurrent use.
type Recommender struct {
	model    *Model
	graph    *dataset.Graph
	scorer   *ranking.Scorer
	blend    ranking.Blend
	likeness map[graph.NodeSet]func() *ranking.Likeness
}

// CheckRanks refuses a model whose outputs are no embeddings.
func (m *Model) CheckRanks() error {
	if !m.Embeds {
		return fault.Inputf("only a model of --task recommend or --task link ranks nodes, as --top and --similar ask")
	}
	return nil
}

// Recommender runs the model on a graph and, if it has a spectral projection, fits that to the graph's pairs.
func (m *Model) Recommender(ctx context.Context, data *dataset.Graph) (*Recommender, error) {
	if err := m.CheckRanks(); err != nil {
		return nil, err
	}
	outputs, err := m.Logits(ctx, data)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outputs, notFinite) {
		return nil, errOverflow
	}
	scoring := cmp.Or(m.Scoring, Scoring{Blend: ranking.Blend{Learned: 1}})
	ends := ranking.EndsOf(data.Sets, data.Nodes())
	known := ranking.Catalogue{Ends: ends, Known: ends.Pairs(data.Adjacency), ID: data.ID}
	r := &Recommender{model: m, graph: data, blend: scoring.Blend, likeness: map[graph.NodeSet]func() *ranking.Likeness{}}
	for _, set := range []graph.NodeSet{ends.Sources, ends.Targets} {
		r.likeness[set] = sync.OnceValue(func() *ranking.Likeness { return r.scorer.Likeness(set, r.blend) })
	}
	r.scorer, err = scoring.Scorer(ctx, known, kernel.NewDense(outputs, data.Nodes(), m.Spec.Classes))
	return r, err
}

var errOverflow = fault.Inputf("the outputs overflow: some features or edge weights are far larger than any in training")

// Sources returns the nodes that get recommendations: those of the first kind, or all.
func (r *Recommender) Sources() []int32 { return graph.Span(0, int(r.scorer.Sources.Count)) }

// Top returns the n best targets of each of some sources, without those that the source has an edge to.
func (r *Recommender) Top(ctx context.Context, sources []int32, n int) ([][]Match, error) {
	if err := r.CheckSources(sources); err != nil {
		return nil, err
	}
	return r.best(ctx, len(sources), n, func(i int) ranking.Query { return r.scorer.QueryOf(sources[i]) })
}

// CheckSources refuses nodes that get no recommendations.
func (r *Recommender) CheckSources(nodes []int32) error {
	return r.checkAmong(r.scorer.Sources, nodes, "only a %s has best targets, and %.60q is none")
}

func (r *Recommender) checkAmong(set graph.NodeSet, nodes []int32, format string) error {
	if err := checkNodes(r.graph, nodes); err != nil {
		return err
	}
	for _, node := range nodes {
		if node < set.First || node >= set.First+set.Count {
			return fault.Inputf(format, set.Name, r.graph.ID(int(node)))
		}
	}
	return nil
}

// TopOfNew returns the n best targets of a source that the graph does not have. Its Neighbours are its targets so far.
func (r *Recommender) TopOfNew(ctx context.Context, source NewNode, n int) ([]Match, error) {
	if err := r.checkAmong(r.scorer.Targets, source.Neighbours, "a new source's neighbours are each a %s, and %.60q is none"); err != nil {
		return nil, err
	}
	outputs, err := r.model.LogitsOfNew(ctx, r.graph, source)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outputs, notFinite) {
		return nil, errOverflow
	}
	targets := slices.Clone(source.Neighbours)
	for i := range targets {
		targets[i] -= r.scorer.Targets.First
	}
	if source.Weights == nil && r.graph.Adjacency.Weights == nil { // as in an edge list, only weights add up
		slices.Sort(targets)
		targets = slices.Compact(targets)
	}
	lists, err := r.best(ctx, 1, n, func(int) ranking.Query { return r.scorer.QueryOfNew(targets, source.Weights, outputs) })
	if err != nil {
		return nil, err
	}
	return lists[0], nil
}

func (r *Recommender) best(ctx context.Context, count, n int, query func(int) ranking.Query) ([][]Match, error) {
	if err := checkLength(n); err != nil {
		return nil, err
	}
	lists := make([][]Match, count)
	return lists, r.scorer.Best(ctx, ranking.Search{
		Count: count, N: n, Blends: []ranking.Blend{r.blend}, Query: query,
		Found: func(i int, found [][]Match) { lists[i] = inGraph(found[0], r.scorer.Targets) },
	})
}

// Similar returns the n nodes of a node's own kind that are most like it. Their scores are cosines.
func (r *Recommender) Similar(ctx context.Context, node int32, n int) ([]Match, error) {
	if err := cmp.Or(checkNodes(r.graph, []int32{node}), checkLength(n)); err != nil {
		return nil, err
	}
	set := r.graph.Sets.Of(node, r.graph.Nodes())
	likeness := r.likeness[set]()
	if !likeness.Knows(node - set.First) {
		return nil, fault.Inputf("%.60q has no edges, and columns count for nothing in this model, so no node is like it",
			r.graph.ID(int(node)))
	}
	nearest, err := likeness.Nearest(ctx, node-set.First, n)
	return inGraph(nearest, set), err
}

func checkLength(n int) error {
	if n < 1 {
		return fault.Inputf("a list of the best needs a length of at least 1, not %d", n)
	}
	return nil
}

// inGraph numbers the matches of one set as the graph does.
func inGraph(list []Match, set graph.NodeSet) []Match {
	for i := range list {
		list[i].Node += set.First
	}
	return list
}
