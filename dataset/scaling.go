package dataset

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Scaling is a feature normalisation, fitted once and stored with the model.
type Scaling struct {
	// Rows divides each row by the sum of its absolute values.
	Rows bool `json:"rows,omitempty"`
	// Mean is subtracted from each column, then Scale multiplies it. Either
	// may be nil. Sparse features get no Mean, which would fill them.
	Mean  []float32 `json:"mean,omitempty"`
	Scale []float32 `json:"scale,omitempty"`
}

// The kinds of feature normalisation.
const (
	NormNone     = "none"
	NormRow      = "row"
	NormStandard = "standard"
)

// ColumnStats is all that FitScaling needs to know of a graph's features.
type ColumnStats struct {
	Sparse    bool      `json:"sparse,omitempty"`
	Mean      []float32 `json:"mean"`
	Deviation []float32 `json:"deviation"`
}

// ColumnStats measures each feature, leaving out test nodes and the nodes of later stages.
func (g *Graph) ColumnStats() ColumnStats {
	f := &g.Features
	sums, squares := make([]float64, f.Cols), make([]float64, f.Cols)
	count := 0
	for node := range f.Rows {
		if !g.mayFit(node) {
			continue
		}
		count++
		columns, values := f.Row(node)
		for i, value := range values {
			if columns != nil {
				i = int(columns[i])
			}
			sums[i] += float64(value)
			squares[i] += float64(value) * float64(value)
		}
	}
	stats := ColumnStats{Sparse: f.Sparse(), Mean: make([]float32, f.Cols), Deviation: make([]float32, f.Cols)}
	for i := range f.Cols {
		mean, meanSquare := sums[i]/float64(max(count, 1)), squares[i]/float64(max(count, 1))
		stats.Mean[i] = float32(mean)
		// A variance this small is the rounding error of a constant column.
		if variance := meanSquare - mean*mean; variance > 1e-12*meanSquare {
			stats.Deviation[i] = float32(math.Sqrt(variance))
		}
	}
	return stats
}

// FitScaling returns the normalisation of one kind: NormNone, NormRow or NormStandard.
func FitScaling(kind string, stats ColumnStats) (Scaling, error) {
	switch kind {
	case NormNone, "":
		return Scaling{}, nil
	case NormRow:
		return Scaling{Rows: true}, nil
	case NormStandard:
		scaling := Scaling{Scale: make([]float32, len(stats.Deviation))}
		for i, deviation := range stats.Deviation {
			scaling.Scale[i] = 1
			if deviation > 1/math.MaxFloat32 {
				scaling.Scale[i] = 1 / deviation
			}
		}
		if !stats.Sparse {
			scaling.Mean = stats.Mean
		}
		return scaling, nil
	}
	return Scaling{}, fault.Inputf("--feature-norm %q is none of none, row and standard", kind)
}

// Apply normalises f in place. Sparse features become dense if there is a Mean to subtract.
func (s Scaling) Apply(f *Features) {
	if !s.Rows && s.Mean == nil && s.Scale == nil {
		return
	}
	if s.Mean != nil {
		*f = f.ToDense()
	}
	for row := range f.Rows {
		columns, values := f.Row(row)
		if s.Rows {
			divideBySum(values)
		}
		for i, mean := range s.Mean {
			values[i] -= mean
		}
		if s.Scale == nil {
			continue
		}
		for i := range values {
			if columns != nil {
				values[i] *= s.Scale[columns[i]]
			} else {
				values[i] *= s.Scale[i]
			}
		}
	}
}

func divideBySum(values []float32) {
	var sum float64
	for _, value := range values {
		sum += math.Abs(float64(value))
	}
	if sum == 0 {
		return
	}
	for i, value := range values {
		values[i] = float32(float64(value) / sum)
	}
}
