package models

import (
	"math/rand/v2"

	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// Layout places a model's tensors in one flat vector: first the Trainable
// weights, then, up to Size, batch norm's running statistics.
type Layout struct {
	Tensors         []Tensor
	Trainable, Size int
}

// Tensor is one entry of the matching PyG module's state_dict.
type Tensor struct {
	Name  string
	Shape []int
	Role  Role
	Span  steps.Span // empty for the roles that are not held

	// A fresh tensor is uniform on centre ± bound.
	centre, bound float64
}

// Role says how a tensor is held.
type Role uint8

// The roles of tensors.
const (
	Vector    Role = iota // trained
	Matrix                // trained; held [in, out], the transpose of its Shape
	Statistic             // a running mean or variance
	ZeroBias              // not held: batch norm would cancel it
	Counter               // not held: PyTorch's count of batches
)

func (t Tensor) count() int64 {
	count := int64(1)
	for _, size := range t.Shape {
		count *= int64(size)
	}
	return count
}

// Layout returns the places of the model's tensors.
func (s Spec) Layout() Layout { return s.Program(Input{}).Layout }

// Initial returns fresh weights, drawn as PyG draws them.
func (s Spec) Initial(seed uint64) []float32 {
	layout := s.Layout()
	weights := make([]float32, layout.Size)
	random := rand.New(rand.NewPCG(seed, uint64(keyed.New(seed, keyed.Initialising))))
	for _, tensor := range layout.Tensors {
		values := tensor.Span.In(weights)
		for i := range values {
			// The conversion forbids a fused multiply-add, which would differ between machines.
			values[i] = float32(tensor.centre + float64(tensor.bound*(2*random.Float64()-1)))
		}
	}
	return weights
}
