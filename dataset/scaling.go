package dataset

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// The kinds of feature normalisation.
const (
	NormNone     = "none"
	NormRow      = "row"
	NormCentre   = "centre"
	NormStandard = "standard"
	NormAmounts  = "amounts"
	NormQuantile = "quantile"
)

// ColumnStats is all that FitScaling and a model need to know of a graph's features.
type ColumnStats struct {
	Sparse    bool      `json:"sparse,omitempty"`
	Mean      []float32 `json:"mean"`
	Deviation []float32 `json:"deviation"`
	// Amounts is the scaling of NormAmounts.
	Amounts Scaling `json:"amounts,omitzero"`
	// Quantiles is that of NormQuantile, unless no feature has a long tail.
	Quantiles Scaling `json:"quantiles,omitzero"`
	Profile   Profile `json:"profile,omitzero"`
}

// ColumnStats measures each feature, leaving out test nodes and the nodes of later stages.
func (g *Graph) ColumnStats() ColumnStats {
	f := g.FeaturesInTraining()
	sums, squares := make([]float64, f.Cols), make([]float64, f.Cols)
	count, known := 0, g.inner().Known()
	for node := range f.Rows {
		if !known.MayFit(node) {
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
	sampled := g.sampleMoments()
	stats := ColumnStats{Sparse: f.Sparse(), Amounts: g.scaleAmounts(sampled), Mean: make([]float32, f.Cols), Deviation: make([]float32, f.Cols)}
	for i := range f.Cols {
		mean, meanSquare := sums[i]/float64(max(count, 1)), squares[i]/float64(max(count, 1))
		stats.Mean[i] = float32(mean)
		// A variance this small is the rounding error of a constant column.
		if variance := meanSquare - mean*mean; variance > 1e-12*meanSquare {
			stats.Deviation[i] = float32(math.Sqrt(variance))
		}
	}
	others := stats.Amounts
	if !f.Sparse() && !slices.Contains(g.givenFeatures(), false) {
		others, _ = FitScaling(NormStandard, stats)
	}
	stats.Quantiles, stats.Profile = g.scaleQuantiles(sampled, others), g.Profile()
	return stats
}

// FitScaling returns the normalisation of one of those kinds.
func FitScaling(kind string, stats ColumnStats) (Scaling, error) {
	switch kind {
	case NormNone, "":
		return Scaling{}, nil
	case NormRow:
		return Scaling{Rows: true}, nil
	case NormCentre:
		return Scaling{Mean: stats.Mean}, nil
	case NormAmounts:
		return stats.Amounts, nil
	case NormQuantile:
		if stats.Quantiles.Curves == nil {
			return stats.Amounts, nil
		}
		return stats.Quantiles, nil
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
	return Scaling{}, fault.Inputf("--feature-norm %q is none of none, row, centre, standard, amounts and quantile", kind)
}
