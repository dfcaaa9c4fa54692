package steps

import "github.com/kerf-gnn/kerf/internal/device"

// Linear is y = x·W, with W stored [in, out].
type Linear struct {
	Weight   Span
	Constant bool // no weight lies before x, so it needs no gradient
}

// Forward implements Step.
func (s Linear) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	y, backward := s.apply(pass, x, x.Rows())
	return y, backward, nil
}

// apply multiplies the first rows of x. dW = xᵀ·g and dx = g·Wᵀ.
func (s Linear) apply(pass *Pass, x device.Matrix, rows int) (device.Matrix, Backward) {
	w := s.Weight.In(pass.Weights)
	if !pass.training() {
		return pass.Backend.Linear(x, rows, w), nil
	}
	return pass.Backend.Linear(x.Retain(), rows, w), func(g device.Matrix) (_, _ device.Matrix, _ error) {
		if s.Constant {
			w = nil
		}
		return pass.Backend.LinearGrad(x, g, w, s.Weight.In(pass.Gradient)), nil, nil
	}
}

// Bias is y = x + b.
type Bias struct{ Bias Span }

// Forward implements Step. db = Σ_rows g.
func (s Bias) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	y := pass.Backend.Affine(x, nil, s.Bias.In(pass.Weights))
	if !pass.training() {
		return y, nil, nil
	}
	return y, func(g device.Matrix) (_, _ device.Matrix, _ error) {
		return pass.Backend.BiasGrad(g, s.Bias.In(pass.Gradient)), nil, nil
	}, nil
}

// Keep marks its value for the Joining steps up to the next Keep. Whoever
// walks the chain holds the value and adds up its gradients.
type Keep struct{}

// Forward implements Step.
func (Keep) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	if !pass.training() {
		return x, nil, nil
	}
	return x, func(g device.Matrix) (_, _ device.Matrix, _ error) { return g, nil, nil }, nil
}

// Add is y = x + kept.
type Add struct{}

func (Add) joins() {}

// Forward implements Step. Both inputs get g.
func (Add) Forward(pass *Pass, x, kept device.Matrix) (device.Matrix, Backward, error) {
	y := pass.Backend.Add(x, kept)
	if !pass.training() {
		return y, nil, nil
	}
	return y, func(g device.Matrix) (_, _ device.Matrix, _ error) { return g, g.Retain(), nil }, nil
}

// AddLinear is y = x + kept·W.
type AddLinear struct{ Linear Linear }

func (AddLinear) joins() {}

// Forward implements Step.
func (s AddLinear) Forward(pass *Pass, x, kept device.Matrix) (device.Matrix, Backward, error) {
	product, backward := s.Linear.apply(pass, kept, x.Rows())
	y := pass.Backend.Add(x, product)
	if !pass.training() {
		return y, nil, nil
	}
	return y, func(g device.Matrix) (_, _ device.Matrix, _ error) {
		dKept, _, err := backward(g.Retain())
		return g, dKept, err
	}, nil
}
