package steps

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
)

// Epsilon is added to a variance before its root is taken, as in PyTorch.
const Epsilon = 1e-5

// BatchNorm is y = (x − μ)/σ·γ + β by column. In training μ and σ are taken
// over the rows of all workers; otherwise they are the running statistics.
type BatchNorm struct{ Scale, Shift, Mean, Variance Span }

// moments is the mean and 1/σ of each column over count rows.
type moments struct {
	count         float64
	mean, inverse []float64
}

// Forward implements Step.
func (s BatchNorm) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	m, err := s.moments(pass, x)
	if err != nil {
		return nil, nil, err
	}
	gamma, beta := s.Scale.In(pass.Weights), s.Shift.In(pass.Weights)
	scale, shift := make([]float32, len(gamma)), make([]float32, len(gamma))
	for c := range gamma {
		factor := float64(gamma[c]) * m.inverse[c]
		scale[c], shift[c] = float32(factor), float32(float64(beta[c])-m.mean[c]*factor)
	}
	if !pass.training() {
		return pass.Backend.Affine(x, scale, shift), nil, nil
	}
	return pass.Backend.Affine(x.Retain(), scale, shift), func(g device.Matrix) (_, _ device.Matrix, _ error) {
		dx, err := s.backward(pass, g, x, m, scale)
		return dx, nil, err
	}, nil
}

func (s BatchNorm) moments(pass *Pass, x device.Matrix) (moments, error) {
	width := x.Cols()
	m := moments{mean: make([]float64, width), inverse: make([]float64, width)}
	if !pass.training() {
		mean, variance := s.Mean.In(pass.Weights), s.Variance.In(pass.Weights)
		for c := range width {
			m.mean[c], m.inverse[c] = float64(mean[c]), 1/math.Sqrt(float64(variance[c])+Epsilon)
		}
		return m, nil
	}
	sums := append(pass.Backend.ColumnSums(x, x), float64(x.Rows()))
	if err := pass.Sum(sums); err != nil {
		return m, err
	}
	m.count = max(sums[2*width], 1)
	batchMean, batchVariance := s.Mean.In(pass.Gradient), s.Variance.In(pass.Gradient)
	for c := range width {
		mean := sums[c] / m.count
		variance := max(sums[width+c]/m.count-mean*mean, 0)
		m.mean[c], m.inverse[c] = mean, 1/math.Sqrt(variance+Epsilon)
		batchMean[c], batchVariance[c] = float32(mean), float32(variance*m.count/max(m.count-1, 1))
	}
	return m, nil
}

// backward uses x̂ = (x − μ)/σ: dβ = Σ g, dγ = Σ g·x̂ and
// dx = γ/σ·(g − mean(g) − x̂·mean(g·x̂)). dβ and dγ are this worker's share.
func (s BatchNorm) backward(pass *Pass, g, x device.Matrix, m moments, scale []float32) (device.Matrix, error) {
	width := x.Cols()
	sums := pass.Backend.ColumnSums(g, x)
	dGamma, dBeta := s.Scale.In(pass.Gradient), s.Shift.In(pass.Gradient)
	for c := range width {
		sums[width+c] = (sums[width+c] - m.mean[c]*sums[c]) * m.inverse[c]
		dBeta[c], dGamma[c] = float32(sums[c]), float32(sums[width+c])
	}
	if err := pass.Sum(sums); err != nil {
		return nil, err
	}
	ofX, offset := make([]float32, width), make([]float32, width)
	for c := range width {
		factor := float64(scale[c]) / m.count
		slope := -factor * sums[width+c] * m.inverse[c]
		ofX[c], offset[c] = float32(slope), float32(-factor*sums[c]-slope*m.mean[c])
	}
	return pass.Backend.Combine(g, x, scale, ofX, offset), nil
}

// LayerNorm is y = x̂·γ + β, where x̂ is x with each row standardised.
type LayerNorm struct{ Scale, Shift Span }

// Forward implements Step. dβ = Σ g, dγ = Σ g·x̂ and dx̂ = g·γ.
func (s LayerNorm) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	backend, gamma, beta := pass.Backend, s.Scale.In(pass.Weights), s.Shift.In(pass.Weights)
	if !pass.training() {
		return backend.Affine(backend.Standardise(x, Epsilon), gamma, beta), nil, nil
	}
	standard := backend.Standardise(x.Retain(), Epsilon)
	return backend.Affine(standard.Retain(), gamma, beta), func(g device.Matrix) (_, _ device.Matrix, _ error) {
		sums := backend.ColumnSums(g, standard)
		standard.Release()
		dGamma, dBeta := s.Scale.In(pass.Gradient), s.Shift.In(pass.Gradient)
		for c := range gamma {
			dBeta[c], dGamma[c] = float32(sums[c]), float32(sums[len(gamma)+c])
		}
		return backend.StandardiseGrad(backend.Affine(g, gamma, nil), x, Epsilon), nil, nil
	}, nil
}
