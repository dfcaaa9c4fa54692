package kernel

// AdamStep is the constants of one step of Adam:
//
//	g = gradient + Decay·w
//	m = β₁m + (1−β₁)g,  v = β₂v + (1−β₂)g²
//	w −= Stride·m/(√v + Guard)
type AdamStep struct{ Decay, Beta1, Beta2, Stride, Guard float64 }

// Weights that no label reaches decay towards zero, and arithmetic on denormal
// numbers is many times slower. Adding and taking away coarse rounds a value to
// a multiple of 1e-16, and floor holds v up. Both vanish beside the usual Guard.
const (
	coarse = 1e-9
	floor  = 1e-30
)

// Adam moves the weights w and their moments m and v.
func (s *Set) Adam(w, gradient, m, v []float32, c AdamStep) {
	if n := len(w); n > 0 {
		s.adam(w, gradient[:n], m[:n], v[:n], []float32{
			float32(c.Decay), float32(c.Beta1), float32(1 - c.Beta1), float32(c.Beta2), float32(1 - c.Beta2),
			float32(c.Stride), float32(c.Guard), coarse, floor,
		}, 1, n)
	}
}
