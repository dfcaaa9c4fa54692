package graph

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/spread"
)

// Scaling is a feature normalisation, fitted once and stored with the model.
type Scaling struct {
	// Curves come first.
	Curves []Curve `json:"curves,omitempty"`
	// Rows divides each row by the sum of its absolute values.
	Rows bool `json:"rows,omitempty"`
	// Mean is subtracted from each column, then Scale multiplies it. Either
	// may be nil. Sparse features get no Mean, which would fill them.
	Mean  []float32 `json:"mean,omitempty"`
	Scale []float32 `json:"scale,omitempty"`
}

// Apply normalises f in place. Sparse features become dense if there is a Mean to subtract.
func (s Scaling) Apply(f *Features) {
	if !s.Rows && s.Mean == nil && s.Scale == nil && s.Curves == nil {
		return
	}
	if s.Mean != nil {
		*f = f.ToDense()
	}
	const leastRows = 1 << 14
	spread.Over(f.Rows, leastRows, func(first, end int) { s.applyToRows(f, first, end) })
}

func (s Scaling) applyToRows(f *Features, first, end int) {
	for row := first; row < end; row++ {
		columns, values := f.Row(row)
		for _, curve := range s.Curves {
			curve.applyTo(columns, values, f.Sparse())
		}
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
