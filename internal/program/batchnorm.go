package program

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/program/onnx"
)

// Epsilon is added to a variance before its root is taken, as in PyTorch.
const Epsilon = 1e-5

// batchNorm is y = (x − μ)/σ·γ + β by column. In training μ and σ are taken
// over the rows of all workers; otherwise they are the running statistics.
type batchNorm struct {
	rowWise
	gamma, beta, mean, variance *Tensor
}

// BatchNorm is the torch.nn.BatchNorm1d of the given name.
func (b *Builder) BatchNorm(name string, x *Node) *Node {
	op := batchNorm{
		gamma:    b.constant(name+".weight", Vector, 1, x.Width),
		beta:     b.constant(name+".bias", Vector, 0, x.Width),
		mean:     b.constant(name+".running_mean", Statistic, 0, x.Width),
		variance: b.constant(name+".running_var", Statistic, 1, x.Width),
	}
	b.Tensor(name+".num_batches_tracked", Counter, 0)
	y := b.add(op, []*Node{x}, op.gamma, op.beta)
	y.collective = true
	return y
}

// moments is the mean and 1/σ of each column over count rows.
type moments struct {
	count         float64
	mean, inverse []float64
}

// Forward implements Op.
func (op batchNorm) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x := in[0]
	if norms, resident := c.Backend.(device.Norms); resident && c.Alone && c.training() {
		y, backward := op.onDevice(c, norms, x)
		return y, backward, nil
	}
	m, err := op.moments(c, x)
	if err != nil {
		return nil, nil, err
	}
	gamma, beta := c.weights(op.gamma), c.weights(op.beta)
	scale, shift := make([]float32, len(gamma)), make([]float32, len(gamma))
	for j := range gamma {
		factor := float64(gamma[j]) * m.inverse[j]
		scale[j], shift[j] = float32(factor), float32(float64(beta[j])-m.mean[j]*factor)
	}
	return c.Backend.Affine(c.save(x), scale, shift), func(g device.Matrix) ([]device.Matrix, error) {
		return op.backward(c, g, x, m, scale)
	}, nil
}

// onDevice spares the host a wait in each direction, where no other worker has rows.
func (op batchNorm) onDevice(c *Call, norms device.Norms, x device.Matrix) (device.Matrix, Backward) {
	norm := device.Norm{
		Gamma: c.weights(op.gamma), Beta: c.weights(op.beta), Epsilon: Epsilon,
		Mean: c.gradient(op.mean), Variance: c.gradient(op.variance), DGamma: c.gradient(op.gamma), DBeta: c.gradient(op.beta),
	}
	y, moments := norms.BatchNorm(c.save(x), norm)
	return y, func(g device.Matrix) ([]device.Matrix, error) {
		return []device.Matrix{norms.BatchNormGrad(g, x, moments, norm)}, nil
	}
}

func (op batchNorm) moments(c *Call, x device.Matrix) (moments, error) {
	width := x.Cols()
	m := moments{mean: make([]float64, width), inverse: make([]float64, width)}
	if !c.training() {
		mean, variance := c.weights(op.mean), c.weights(op.variance)
		for j := range width {
			m.mean[j], m.inverse[j] = float64(mean[j]), 1/math.Sqrt(float64(variance[j])+Epsilon)
		}
		return m, nil
	}
	sums := append(c.Backend.ColumnSums(x, x), float64(x.Rows()))
	if err := c.AllReduce(sums); err != nil {
		return m, err
	}
	m.count = max(sums[2*width], 1)
	batchMean, batchVariance := c.gradient(op.mean), c.gradient(op.variance)
	for j := range width {
		mean := sums[j] / m.count
		variance := max(sums[width+j]/m.count-mean*mean, 0)
		m.mean[j], m.inverse[j] = mean, 1/math.Sqrt(variance+Epsilon)
		batchMean[j], batchVariance[j] = float32(mean), float32(variance*m.count/max(m.count-1, 1))
	}
	return m, nil
}

// backward uses x̂ = (x − μ)/σ: dβ = Σ g, dγ = Σ g·x̂ and
// dx = γ/σ·(g − mean(g) − x̂·mean(g·x̂)). dβ and dγ are this worker's share.
func (op batchNorm) backward(c *Call, g, x device.Matrix, m moments, scale []float32) ([]device.Matrix, error) {
	width := x.Cols()
	sums := c.Backend.ColumnSums(g, x)
	dGamma, dBeta := c.gradient(op.gamma), c.gradient(op.beta)
	for j := range width {
		sums[width+j] = (sums[width+j] - m.mean[j]*sums[j]) * m.inverse[j]
		dBeta[j], dGamma[j] = float32(sums[j]), float32(sums[width+j])
	}
	if err := c.AllReduce(sums); err != nil {
		return nil, err
	}
	ofX, offset := make([]float32, width), make([]float32, width)
	for j := range width {
		factor := float64(scale[j]) / m.count
		slope := -factor * sums[width+j] * m.inverse[j]
		ofX[j], offset[j] = float32(slope), float32(-factor*sums[j]-slope*m.mean[j])
	}
	return []device.Matrix{c.Backend.Combine(g, x, scale, ofX, offset)}, nil
}

func (op batchNorm) Emit(e *Emitter, in []string) string {
	in = append(in, e.held(op.gamma), e.held(op.beta), e.held(op.mean), e.held(op.variance))
	return e.ApplyWith("BatchNormalization", in, onnx.Attributes{"epsilon": float32(Epsilon)})
}
