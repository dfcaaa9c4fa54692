package task

import (
	"math"
	"slices"
)

// AmountScale maps amounts in the user's units to outputs of mean 0 and variance 1.
type AmountScale struct {
	// Knee is set for a long tail. An amount y then first becomes asinh(y/Knee), which is linear
	// up to the knee and logarithmic beyond it, on both sides of 0.
	Knee      float64 `json:"knee,omitempty"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// No answer lies beyond Least and Most. They keep the labels' sign, and the inverse of a logarithm in check.
	Least float64 `json:"least"`
	Most  float64 `json:"most"`
}

// FitAmountScale returns the scale for some training labels.
func FitAmountScale(amounts []float64) AmountScale {
	// An exponential distribution has a kurtosis of 9.
	const longTail, beyondTraining = 10, 2
	s := AmountScale{Deviation: 1, Least: -math.MaxFloat32, Most: math.MaxFloat32}
	if len(amounts) == 0 {
		return s
	}
	var kurtosis float64
	s.Mean, s.Deviation, kurtosis = moments(amounts)
	least, most := slices.Min(amounts), slices.Max(amounts)
	if kurtosis > longTail {
		knee, squeezed := kneeOf(amounts), make([]float64, len(amounts))
		for i, amount := range amounts {
			squeezed[i] = math.Asinh(amount / knee)
		}
		if mean, deviation, left := moments(squeezed); left < kurtosis/2 {
			s.Knee, s.Mean, s.Deviation = knee, mean, deviation
			s.Least, s.Most = max(beyondTraining*least, s.Least), min(beyondTraining*most, s.Most)
		}
	}
	if least >= 0 {
		s.Least = 0
	} else if most <= 0 {
		s.Most = 0
	}
	return s
}

// moments returns a deviation of 1 for values that are all alike.
func moments(values []float64) (mean, deviation, kurtosis float64) {
	count := float64(len(values))
	for _, value := range values {
		mean += value / count
	}
	var second, fourth float64
	for _, value := range values {
		square := (value - mean) * (value - mean)
		second, fourth = second+square/count, fourth+square*square/count
	}
	if second <= 1e-24*mean*mean {
		return mean, 1, 0
	}
	return mean, math.Sqrt(second), fourth / (second * second)
}

// kneeOf returns a small size among amounts, or up to the median where many are 0. A gap between
// the zeros and the rest would teach a model little but which is which.
func kneeOf(amounts []float64) float64 {
	const lowest, highest = 0.05, 0.5
	var sizes []float64
	for _, amount := range amounts {
		if amount != 0 {
			sizes = append(sizes, math.Abs(amount))
		}
	}
	slices.Sort(sizes)
	zeros := 1 - float64(len(sizes))/float64(len(amounts))
	return sizes[int(min(lowest+zeros, highest)*float64(len(sizes)))]
}

// Forward returns the output that stands for an amount.
func (s AmountScale) Forward(amount float64) float64 {
	if s.Knee > 0 {
		amount = math.Asinh(amount / s.Knee)
	}
	return (amount - s.Mean) / s.Deviation
}

// amount undoes Forward, multiplies by a factor, and keeps within the bounds.
func (s AmountScale) amount(output, factor float64) float64 {
	amount := output*s.Deviation + s.Mean
	if s.Knee > 0 {
		amount = s.Knee * math.Sinh(amount)
	}
	return min(max(factor*amount, s.Least), s.Most)
}

// AmountFit turns a model's output into an amount and an interval.
type AmountFit struct {
	AmountScale
	// Gain multiplies the amount. The inverse of a logarithm is a median, and a long tail's mean lies above that.
	Gain float64 `json:"gain"`
	// Margins are added to the output to give the ends of the interval. Without validation nodes there are none.
	Margins []float64 `json:"margins,omitempty"`
}

// The values in an answer that is a number.
const (
	Amount = iota
	Low    // with High, bounds an interval that holds 90% of the labels; both are NaN if there is none
	High
	amountWidth
)

// Width implements Decoder.
func (AmountFit) Width() int { return amountWidth }

// Decode implements Decoder.
func (f AmountFit) Decode(outputs []float32) []float32 {
	answers := NewTable(len(outputs), amountWidth)
	for i, output := range outputs {
		amount, low, high := f.amount(float64(output), f.Gain), math.NaN(), math.NaN()
		if len(f.Margins) == 2 {
			low = min(f.amount(float64(output)+f.Margins[0], 1), amount)
			high = max(f.amount(float64(output)+f.Margins[1], 1), amount)
		}
		answer := answers.Row(int32(i))
		answer[Amount], answer[Low], answer[High] = float32(amount), float32(low), float32(high)
	}
	return answers.Values
}
