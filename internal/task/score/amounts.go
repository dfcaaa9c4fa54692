package score

import (
	"math"
	"slices"
)

// Errors measures answers that are amounts. Over no examples, all are 0.
type Errors struct {
	// R2 is the share of the labels' variance that the answers explain. If the labels are all alike, it is 0.
	R2        float64
	MAE, RMSE float64
}

// NewErrors compares answers with labels.
func NewErrors(labels, answers []float64) Errors {
	return weighErrors(labels, answers, slices.Repeat([]int32{1}, len(labels)))
}

// weighErrors counts example i times[i] times.
func weighErrors(labels, answers []float64, times []int32) (e Errors) {
	var count, sum, squares, absolute, squared float64
	for i, label := range labels {
		// Taken from the first label, the squares lose no digits to a large mean.
		weight, shifted, miss := float64(times[i]), label-labels[0], answers[i]-label
		count, sum, squares = count+weight, sum+weight*shifted, squares+weight*shifted*shifted
		absolute, squared = absolute+weight*math.Abs(miss), squared+weight*miss*miss
	}
	if count == 0 {
		return e
	}
	if variation := squares - sum*sum/count; variation > 1e-12*squares {
		e.R2 = 1 - squared/variation
	}
	e.MAE, e.RMSE = absolute/count, math.Sqrt(squared/count)
	return e
}

// OfErrors returns the one of the Errors that a value of --metric names as a Statistic, or nil without labels.
func OfErrors(labels, answers []float64, name string) *Statistic {
	if len(labels) == 0 {
		return nil
	}
	s := &Statistic{Examples: len(labels), Trials: len(labels), NoShare: true, LowerIsBetter: name != "r2"}
	s.Of = func(times []int32) float64 { return weighErrors(labels, answers, times).Named(name) }
	return s
}

// Named returns the one that a value of --metric names.
func (e Errors) Named(name string) float64 {
	switch name {
	case "mae":
		return e.MAE
	case "rmse":
		return e.RMSE
	}
	return e.R2
}

// Conformal returns bounds between which one more residual like these falls with the given chance, after Lei et al.,
// arXiv:1604.04173. Too few residuals for that give their least and their largest. It sorts them.
func Conformal(residuals []float64, coverage float64) (low, high float64) {
	slices.Sort(residuals)
	beyond := max(int(math.Round(float64(len(residuals)+1)*(1-coverage)/2))-1, 0)
	return residuals[beyond], residuals[len(residuals)-1-beyond]
}
