package dataset

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/graph/spectral"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// GraphFeatureOptions says which features to make from the edges.
type GraphFeatureOptions struct {
	// OnlyDegrees leaves out the spectral vectors.
	OnlyDegrees bool
	// Inductive fits them without the test nodes, and also makes TrainingFeatures.
	Inductive bool
}

// WithGraphFeatures returns a graph that shares all with g, but has a spectral vector and the degrees after each node's own features.
func (g *Graph) WithGraphFeatures(ctx context.Context, o GraphFeatureOptions) (_ *Graph, err error) {
	if g.Times != nil {
		return nil, fault.Inputf("--graph-features cannot go with times, which %s has: a node's features would depend on later edges", g.Name)
	}
	if g.Schema.Typed() {
		return g.withPositions(ctx, o)
	}
	if err := g.Adjacency.CheckSigned("--graph-features"); err != nil {
		return nil, err
	}
	own := g.ownFeatures()
	encoding := *cmp.Or(g.Encoding, &Encoding{
		Version: columns.EncodingVersion, Columns: []Column{{Name: columns.MatrixName, Kind: KindMatrix, Width: own.Cols}},
	})
	if own.Cols == 0 {
		encoding.Columns = []Column{}
	}
	edges := g.Adjacency
	if o.Inductive {
		if edges, err = g.trainingEdges(); err != nil {
			return nil, err
		}
	}
	encoding.Graph = &GraphFeatures{Inductive: o.Inductive}
	if !o.OnlyDegrees {
		undirected, err := g.undirected(edges)
		if err != nil {
			return nil, err
		}
		if encoding.Graph.Spectral, err = spectral.Fit(ctx, undirected, g.Sets != nil); err != nil {
			return nil, err
		}
	}
	for _, counts := range g.countDegrees(edges) {
		encoding.Graph.Degrees = append(encoding.Graph.Degrees, fitLogScale(counts))
	}
	with := *g
	with.Encoding, with.Features = &encoding, own
	return &with, with.RemakeGraphFeatures(ctx)
}

// RemakeGraphFeatures makes the features that come from the edges, if there are any, from the edges that g has now.
func (g *Graph) RemakeGraphFeatures(ctx context.Context) (err error) {
	fitted := g.Encoding.FromGraph()
	if fitted == nil {
		return nil
	}
	own := g.ownFeatures()
	if fitted.Inductive {
		edges, err := g.trainingEdges()
		if err != nil {
			return err
		}
		defer scratch.Free(edges.Sources)
		defer scratch.Free(edges.Weights)
		if g.TrainingFeatures, err = g.appendGraphFeatures(ctx, own, edges); err != nil {
			return err
		}
	}
	g.Features, err = g.appendGraphFeatures(ctx, own, g.Adjacency)
	return err
}

// applyGraphFeatures completes the features of a graph that was read for a model.
func (g *Graph) applyGraphFeatures(ctx context.Context, e *Encoding) (err error) {
	if e.FromGraph() == nil {
		return nil
	}
	if g.Features.Cols != e.Width() {
		return fault.Inputf("the model takes %d features beside those that it makes from the edges, and the data has %d; "+
			"give it the kind of data that it was trained on", e.Width(), g.Features.Cols)
	}
	if err := g.Adjacency.CheckSigned("a model with --graph-features"); err != nil {
		return err
	}
	g.Encoding = e
	g.Features, err = g.appendGraphFeatures(ctx, g.Features, g.Adjacency)
	return err
}

// AddRandomVectors gives each node of a graph without features a vector that depends on its id alone.
func (g *Graph) AddRandomVectors(ctx context.Context, o Options) error {
	return g.inner().InventFeatures(ctx, &loading.Options{Flags: loading.Flags(o)})
}

// ownFeatures returns those that the data gave.
func (g *Graph) ownFeatures() Features {
	switch {
	case g.Encoding.Featureless():
		return Features{Rows: g.Nodes()}
	case g.Encoding == nil || g.Encoding.Width() == g.Features.Cols:
		return g.Features
	}
	own := Features{Cols: g.Encoding.Width(), Offsets: []int32{0}}
	_ = own.Reserve(int(min(int64(len(g.Features.Values)), int64(g.Features.Rows)*int64(own.Cols)))) // or else append finds room
	for node := range g.Features.Rows {
		places, values := g.Features.Row(node)
		if !g.Features.Sparse() {
			own.AppendDense(values[:own.Cols])
			continue
		}
		count, _ := slices.BinarySearch(places, int32(own.Cols))
		own.Columns, own.Values = append(own.Columns, places[:count]...), append(own.Values, values[:count]...)
		own.EndRow()
	}
	return own
}

// trainingEdges returns those between nodes that are not for the test.
func (g *Graph) trainingEdges() (kept Adjacency, err error) {
	all := &g.Adjacency
	kept = Adjacency{Offsets: slices.Clone(all.Offsets), Relations: slices.Clone(all.Relations)}
	if kept.Sources, kept.Weights, err = scratch.MakeEntries[float32](len(all.Sources), all.Weights != nil); err != nil {
		return kept, err
	}
	scratch.Copy(kept.Sources, all.Sources)
	scratch.Copy(kept.Weights, all.Weights)
	target := 0
	kept.Remove(func(edge int32) bool { // which takes the edges in order
		for edge >= all.Offsets[target+1] {
			target++
		}
		return g.Splits[target] == Test || g.Splits[kept.Sources[edge]] == Test
	})
	return kept, nil
}

// undirected returns some of g's edges in both directions.
func (g *Graph) undirected(edges Adjacency) (u spectral.Graph, err error) {
	u = spectral.Graph{Adjacency: edges, Keys: make([]keyed.Key, g.Nodes())}
	for node := range u.Keys {
		u.Keys[node] = columns.TextKey(0, g.ID(node))
	}
	if !g.Directed {
		return u, nil
	}
	list := Edges{Sources: edges.Sources, Weights: edges.Weights}
	if list.Targets, err = scratch.Make[int32](len(edges.Sources)); err != nil {
		return u, err
	}
	defer scratch.Free(list.Targets)
	edges.AppendTargets(list.Targets[:0])
	u.Adjacency, _, err = NewAdjacency(g.Nodes(), list, false)
	return u, err
}

// countDegrees counts each node's sources and, in a directed graph, its targets.
func (g *Graph) countDegrees(edges Adjacency) [][]int {
	sources := make([]int, g.Nodes())
	for node := range sources {
		sources[node] = len(edges.SourcesOf(node))
	}
	if !g.Directed {
		return [][]int{sources}
	}
	targets := make([]int, g.Nodes())
	for i, source := range edges.Sources {
		scratch.PaceValues(i)
		targets[source]++
	}
	return [][]int{sources, targets}
}

// fitLogScale standardises the counts that are not zero. Where they hardly vary, it does not magnify them.
func fitLogScale(counts []int) columns.LogScale {
	const leastDeviation = 0.25
	var nodes, sum, squares float64
	for _, count := range counts {
		if count > 0 {
			value := math.Log1p(float64(count))
			nodes, sum, squares = nodes+1, sum+value, squares+value*value
		}
	}
	mean := sum / max(nodes, 1)
	variance := max(squares/max(nodes, 1)-mean*mean, leastDeviation*leastDeviation)
	return columns.LogScale{Mean: float32(mean), Deviation: float32(math.Sqrt(variance))}
}

// appendGraphFeatures returns own, and after each row the features that some edges give.
func (g *Graph) appendGraphFeatures(ctx context.Context, own Features, edges Adjacency) (Features, error) {
	if g.Schema.Typed() {
		return g.appendPositions(ctx, own)
	}
	fitted, degrees := g.Encoding.Graph, g.countDegrees(edges)
	if len(degrees) < len(fitted.Degrees) { // every source is a target
		degrees = append(degrees, degrees[0])
	}
	nodes, width := int64(g.Nodes()), fitted.Width()
	nonZero, _ := graph.Inspect(own.Values)
	stored, cells := int64(nonZero)+nodes*int64(width), nodes*int64(own.Cols+width)
	sparse := arrays.MostlyZero(stored, g.Nodes(), own.Cols+width)
	if sparse && stored > MaxValues || cells > arrays.MaxDenseValues && !sparse {
		return Features{}, arrays.ErrTooManyValues
	}
	undirected, err := g.undirected(edges)
	if err != nil {
		return Features{}, err
	}
	values, err := scratch.Make[float32](g.Nodes() * width)
	if err != nil {
		return Features{}, err
	}
	made := Dense(width, values)
	if err := fitted.Spectral.Vectors(ctx, undirected, made); err != nil {
		return Features{}, err
	}
	for i, scale := range fitted.Degrees {
		for node, count := range degrees[i] {
			scratch.Pace(node)
			made.Values[node*width+fitted.Spectral.Width+i] = scale.Of(count)
		}
	}
	if own.Cols == 0 {
		return made, nil
	}
	defer made.Free()
	return graph.BesideInBudget(own, made, sparse)
}
