package dataset

import (
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/graph/spectral"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// In a typed graph only the examples get features from the edges. Their spectral vectors are led by the relations
// with the most edges, such as a paper's words. So they are then smoothed by personalised PageRank over the rows that
// examples share, in which small groups count most, such as an author's papers (Gasteiger, Bojchevski and Günnemann,
// "Predict then Propagate", ICLR 2019).
const (
	smoothingRounds = 8
	restartShare    = 0.1
	// There is an eigenvector for every few labels, from leastEigenvectors on.
	labelsPerEigenvector, leastEigenvectors = 6, 16
)

// withPositions is WithGraphFeatures for a typed graph.
func (g *Graph) withPositions(ctx context.Context, o GraphFeatureOptions) (*Graph, error) {
	if o.OnlyDegrees {
		return nil, fault.Inputf("--graph-features degrees: the rows of --tables have their counts already; use spectral or none")
	}
	undirected, err := g.undirected(unweighted(g.Adjacency))
	if err != nil {
		return nil, err
	}
	eigenvectors := max(g.TrainingLabels()/labelsPerEigenvector, leastEigenvectors)
	with := *g
	with.Encoding = new(*g.Encoding)
	with.Encoding.Graph = &GraphFeatures{}
	with.Encoding.Graph.Spectral, err = spectral.FitLeading(ctx, undirected, true, eigenvectors)
	if err != nil {
		return nil, err
	}
	with.Features, err = with.appendPositions(ctx, g.Features)
	return &with, err
}

// TrainingLabels counts the nodes that train.
func (g *Graph) TrainingLabels() (count int) {
	for _, split := range g.Splits {
		if split == Train {
			count++
		}
	}
	return count
}

func unweighted(a Adjacency) Adjacency { return Adjacency{Offsets: a.Offsets, Sources: a.Sources} }

// appendPositions returns the examples' own features, and after each row its smoothed spectral vector. It enters
// their width in the schema.
func (g *Graph) appendPositions(ctx context.Context, own Features) (Features, error) {
	filter := g.Encoding.Graph.Spectral
	if int64(g.Nodes())*int64(filter.Width)+int64(len(own.Values)) > MaxValues {
		return Features{}, arrays.ErrTooManyValues
	}
	undirected, err := g.undirected(unweighted(g.Adjacency))
	if err != nil {
		return Features{}, err
	}
	vectors := Dense(filter.Width, make([]float32, g.Nodes()*filter.Width))
	if err := filter.Vectors(ctx, undirected, vectors); err != nil {
		return Features{}, err
	}
	g.Schema.Types = slices.Clone(g.Schema.Types)
	g.Schema.Types[0].Features = own.Cols + filter.Width
	positions := g.smooth(ctx, vectors)
	standardise(&positions)
	return graph.Beside(own, positions, own.Sparse() && own.Cols > filter.Width), ctx.Err()
}

// standardise gives each column a mean of 0 and a variance of 1. Smoothing leaves all rows close to their mean.
func standardise(x *Features) {
	const leastDeviation = 1e-3 // of numbers near 1, less is mostly rounding
	sums, squares := make([]float64, x.Cols), make([]float64, x.Cols)
	for i, value := range x.Values {
		sums[i%x.Cols] += float64(value)
		squares[i%x.Cols] += float64(value) * float64(value)
	}
	means, scales := make([]float32, x.Cols), make([]float32, x.Cols)
	for i, sum := range sums {
		mean := sum / float64(x.Rows)
		variance := max(squares[i]/float64(x.Rows)-mean*mean, leastDeviation*leastDeviation)
		means[i], scales[i] = float32(mean), float32(1/math.Sqrt(variance))
	}
	for i, value := range x.Values {
		x.Values[i] = (value - means[i%x.Cols]) * scales[i%x.Cols]
	}
}

// smooth returns the examples' rows of h = restartShare·x + (1 − restartShare)·P·h. It overwrites x.
func (g *Graph) smooth(ctx context.Context, x Features) Features {
	examples, walk := g.Examples(), g.walk()
	size := examples * x.Cols
	start, next := slices.Clone(x.Values[:size]), Dense(x.Cols, make([]float32, size))
	// step sets the rows of out from one node up to another to the weighted sums of their sources.
	step := func(out *Features, from, to int) {
		spread.Over(to-from, 1024, func(first, end int) {
			for node := from + first; node < from+end; node++ {
				_, sum := out.Row(node)
				clear(sum)
				for edge := walk.Offsets[node]; edge < walk.Offsets[node+1]; edge++ {
					_, source := x.Row(int(walk.Sources[edge]))
					weight := walk.Weights[edge]
					for i, value := range source[:len(sum)] {
						sum[i] += weight * value
					}
				}
			}
		})
	}
	for round := 0; round < smoothingRounds && ctx.Err() == nil; round++ {
		step(&x, examples, g.Nodes())
		step(&next, 0, examples)
		for i, value := range next.Values {
			x.Values[i] = restartShare*start[i] + (1-restartShare)*value
		}
	}
	return Dense(x.Cols, x.Values[:size])
}

// walk returns P as two steps: every other node takes the mean of the examples that it hears, and an example a
// weighted mean of its sources. A relation weighs 1/√n if its sources hear n examples on average.
func (g *Graph) walk() Adjacency {
	a, examples := &g.Adjacency, g.Examples()
	walk := Adjacency{Offsets: make([]int32, 1, len(a.Offsets))}
	heard := make([]float32, g.Nodes())
	for node := range g.Nodes() {
		for _, source := range a.SourcesOf(node) {
			if int(source) < examples {
				heard[node]++
			}
		}
	}
	sizes, edges := make([]float64, len(g.Schema.Relations)), make([]float64, len(g.Schema.Relations))
	for edge, source := range a.Sources[:a.Offsets[examples]] {
		sizes[a.Relations[edge]] += float64(max(heard[source], 1))
		edges[a.Relations[edge]]++
	}
	degrees := make([]float32, len(g.Schema.Relations))
	for node := range g.Nodes() {
		first, end := a.Offsets[node], a.Offsets[node+1]
		clear(degrees)
		for _, relation := range a.Relations[first:end] {
			degrees[relation]++
		}
		kept, total := len(walk.Weights), float32(0)
		for edge := first; edge < end; edge++ {
			source, relation, weight := a.Sources[edge], a.Relations[edge], float32(1)
			if int(source) >= examples && (node >= examples || heard[source] == 0) {
				continue
			}
			if node < examples {
				weight = float32(math.Sqrt(edges[relation]/sizes[relation])) / degrees[relation]
			}
			walk.Sources, walk.Weights, total = append(walk.Sources, source), append(walk.Weights, weight), total+weight
		}
		for edge := kept; edge < len(walk.Weights); edge++ {
			walk.Weights[edge] /= total
		}
		walk.Offsets = append(walk.Offsets, int32(len(walk.Sources)))
	}
	return walk
}
