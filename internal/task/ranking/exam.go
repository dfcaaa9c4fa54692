package ranking

import (
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Exam is the search of ChooseBlend but for the model's outputs, as plain data, so that it can run where those are.
type Exam struct {
	Sample      []int32
	FirstTarget int32 // among all nodes
	Blends      []Blend
	// The spectral vectors of the sample and of the targets are Rank wide.
	Rank                int
	OfSample, OfTargets []float32
	Popularity          []float32
	Barred              graph.Adjacency // by place in the sample
}

// Exam returns that of the chosen rank.
func (v *Validation) Exam() Exam {
	e := Exam{
		Sample: v.Sample, FirstTarget: v.Targets.First, Blends: blends(), Rank: v.Projection.Rank(),
		Popularity: v.popularity, Barred: graph.Adjacency{Offsets: []int32{0}},
	}
	for _, source := range v.Sample {
		q := v.QueryOf(source)
		e.OfSample, e.Barred.Sources = append(e.OfSample, q.spectral...), append(e.Barred.Sources, q.barred...)
		e.Barred.Offsets = append(e.Barred.Offsets, int32(len(e.Barred.Sources)))
	}
	vectors := kernel.NewDense(make([]float32, len(v.popularity)*e.Rank), len(v.popularity), e.Rank)
	for target := 0; target < vectors.Rows && e.Rank > 0; target++ {
		copy(vectors.Row(target), v.Projection.targets.Row(target))
	}
	e.OfTargets = vectors.Data
	return e
}

// ExamSize bounds, for a graph of so many nodes, an Exam's values, the pairs that it scores, and the places in its lists.
func ExamSize(nodes int) (values, pairs, places int) {
	sample := min(nodes, mostSampled)
	return (nodes + sample) * HighestRank(nodes, nodes/2), nodes * sample, sample * len(blends()) * Cutoff
}
