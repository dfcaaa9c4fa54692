package graph

import "slices"

// Curve maps one feature through straight lines between knots, From[i] to To[i], and is level beyond
// the first and the last. It leaves zero at zero, so that sparse features stay sparse.
type Curve struct {
	Feature int       `json:"feature"`
	From    []float32 `json:"from"` // ascending
	To      []float32 `json:"to"`
}

// Valid reports whether the curve can be applied to so many features.
func (c Curve) Valid(features int) bool {
	for i := 1; i < len(c.From); i++ {
		if !(c.From[i] > c.From[i-1]) {
			return false
		}
	}
	return c.Feature >= 0 && c.Feature < features && len(c.From) > 0 && len(c.To) == len(c.From)
}

// At returns the curve's value.
func (c Curve) At(x float32) float32 {
	next, _ := slices.BinarySearch(c.From, x)
	switch next {
	case 0:
		return c.To[0]
	case len(c.From):
		return c.To[next-1]
	}
	share := (float64(x) - float64(c.From[next-1])) / (float64(c.From[next]) - float64(c.From[next-1]))
	return c.To[next-1] + float32(share*float64(c.To[next]-c.To[next-1]))
}

// applyTo changes the curve's feature in a row, as Features.Row gives it.
func (c Curve) applyTo(columns []int32, values []float32, sparse bool) {
	at, stored := c.Feature, true
	if sparse {
		at, stored = slices.BinarySearch(columns, int32(c.Feature))
	}
	if stored && values[at] != 0 {
		values[at] = c.At(values[at])
	}
}
