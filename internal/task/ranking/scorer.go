package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Scoring is all that a model stores beside its weights in order to score pairs.
type Scoring struct {
	Rank int `json:"rank"` // of the projection; 0 for none
	Blend
}

// Valid reports whether training could have chosen s, or it is zero.
func (s Scoring) Valid() bool { return s.Rank >= 0 && s.Rank <= mostRank && s.Learned >= 0 }

// The blends that need no training. A source without pairs has no spectral vector, and gets the popular targets.
var (
	BySpectrum   = Blend{Spectral: 1, Popularity: 1e-4}
	ByPopularity = Blend{Popularity: 1}
)

// Scorer scores the pairs of a catalogue. It is safe for concurrent use.
type Scorer struct {
	Catalogue
	Projection Projection
	// Outputs has a model's row for each node of the graph, or no columns.
	Outputs kernel.Dense

	popularity []float32 // by target
}

// newScorer returns one that is yet without a projection and outputs.
func newScorer(c Catalogue) *Scorer {
	s := &Scorer{Catalogue: c}
	for _, count := range c.Counts() {
		s.popularity = append(s.popularity, float32(math.Log1p(float64(count))))
	}
	return s
}

// Scorer returns one for a model's outputs on the graph of a catalogue.
func (s Scoring) Scorer(ctx context.Context, c Catalogue, outputs kernel.Dense) (*Scorer, error) {
	scorer := newScorer(c)
	scorer.Outputs = outputs
	if s.Rank == 0 {
		return scorer, nil
	}
	basis, err := Fit(ctx, c, s.Rank)
	if err != nil {
		return nil, err
	}
	scorer.Projection = basis.Projection(s.Rank)
	return scorer, nil
}

func (s *Scorer) outputsOf(set graph.NodeSet) kernel.Dense {
	return s.Outputs.RowRange(int(set.First), int(set.First+set.Count))
}

// QueryOf returns a source's, which bars the targets that it has, and itself.
func (s *Scorer) QueryOf(source int32) Query {
	first, end := s.Known.Offsets[source], s.Known.Offsets[source+1]
	var weights []float32
	if s.Known.Weights != nil {
		weights = s.Known.Weights[first:end]
	}
	q := s.QueryOfNew(s.Known.Sources[first:end], weights, s.outputsOf(s.Sources).Row(int(source)))
	if s.OneKind() || s.Targets.Twin {
		at, _ := slices.BinarySearch(q.barred, source)
		q.barred = slices.Insert(q.barred, at, source)
	}
	return q
}

// QueryOfNew returns that of a source with some targets, whose weights may be nil, and the model's outputs for it.
func (s *Scorer) QueryOfNew(targets []int32, weights, outputs []float32) Query {
	return Query{spectral: s.Projection.ofSource(targets, weights), learned: outputs, barred: slices.Sorted(slices.Values(targets))}
}

// Best searches the targets.
func (s *Scorer) Best(ctx context.Context, search Search) error {
	targets := candidates{int(s.Targets.Count), s.Projection.targets, s.outputsOf(s.Targets), s.popularity}
	return targets.search(ctx, search)
}

// SourceVector and TargetVector return rows whose product is a pair's score without the learned term.
func (s *Scorer) SourceVector(source int32, blend Blend) []float32 {
	vector := s.QueryOf(source).spectral
	scale(vector, float64(blend.Spectral))
	return append(vector, blend.Popularity)
}

// TargetVector goes with SourceVector.
func (s *Scorer) TargetVector(target int32) []float32 {
	return slices.Concat(s.Projection.targets.Row(int(target)), s.popularity[target:][:1])
}

// Likeness compares the nodes of one end with each other, by the cosine of their vectors.
type Likeness struct{ candidates }

// Likeness returns that of the sources or of the targets. A node's vector is its terms side by side, each weighed as
// the blend weighs it in a product.
func (s *Scorer) Likeness(set graph.NodeSet, blend Blend) *Likeness {
	rank, outputs := s.Projection.Rank(), s.outputsOf(set)
	rows, cols := int(set.Count), rank+outputs.Cols
	vectors := kernel.NewDense(make([]float32, rows*cols+kernel.Slack), rows, cols)
	for node := range rows {
		row := vectors.Row(node)
		if set == s.Targets {
			copy(row, s.Projection.ofTarget(node))
		} else {
			copy(row, s.QueryOf(int32(node)).spectral)
			normalise(row)
		}
		copy(row[rank:], outputs.Row(node))
		scale(row[rank:], math.Sqrt(float64(blend.Learned)))
		normalise(row)
	}
	return &Likeness{candidates{count: rows, learned: vectors, popularity: make([]float32, rows)}}
}

// Knows reports whether a node has a vector to compare.
func (l *Likeness) Knows(node int32) bool { return squares(l.learned.Row(int(node))) > 0 }

// Nearest returns the n other nodes that are most like one.
func (l *Likeness) Nearest(ctx context.Context, node int32, n int) (nearest []Match, err error) {
	err = l.search(ctx, Search{
		Count: 1, N: n, Blends: []Blend{{Learned: 1}},
		Query: func(int) Query { return Query{learned: l.learned.Row(int(node)), barred: []int32{node}} },
		Found: func(_ int, lists [][]Match) { nearest = lists[0] },
	})
	return nearest, err
}

func scale(vector []float32, factor float64) {
	for i, value := range vector {
		vector[i] = float32(float64(value) * factor)
	}
}

func squares(vector []float32) (sum float64) {
	for _, value := range vector {
		sum += float64(value) * float64(value)
	}
	return sum
}

// normalise gives a vector the length 1, unless it is zero.
func normalise(vector []float32) {
	if sum := squares(vector); sum > 0 {
		scale(vector, 1/math.Sqrt(sum))
	}
}
