package autodiff

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/program"
)

// handleShape stands in for every shape: row counts change from run to run, which Gorgonia
// does not allow. It is no scalar, because Gorgonia would add those itself.
var handleShape = tensor.Shape{2, 2}

// handles is the tensor engine of a tape. A tensor holds only the number of a gradient,
// so that Gorgonia's own sums come here, and go on to the back end.
type handles struct {
	tensor.Engine // its memory holds the numbers
	backend       device.Backend
	gradients     []device.Matrix
	// tensors holds number i at place i. Number 0 is no gradient.
	tensors []*tensor.Dense
}

var _ tensor.Adder = (*handles)(nil)

func (h *handles) reset(backend device.Backend) {
	clear(h.gradients)
	h.backend, h.gradients = backend, h.gradients[:0]
}

// of returns a handle of a gradient, or of nil.
func (h *handles) of(gradient device.Matrix) *tensor.Dense {
	number := 0
	if gradient != nil {
		h.gradients = append(h.gradients, gradient)
		number = len(h.gradients)
	}
	for len(h.tensors) <= number {
		backing := []float32{float32(len(h.tensors)), 0, 0, 0}
		h.tensors = append(h.tensors, tensor.New(tensor.WithShape(handleShape...), tensor.WithBacking(backing), tensor.WithEngine(h)))
	}
	return h.tensors[number]
}

func (h *handles) gradient(handle gorgonia.Value) device.Matrix {
	if number := int(handle.(*tensor.Dense).GetF32(0)); number > 0 {
		return h.gradients[number-1]
	}
	return nil
}

// Add implements tensor.Adder. It never writes to a tensor, whatever the options allow.
func (h *handles) Add(a, b tensor.Tensor, _ ...tensor.FuncOpt) (tensor.Tensor, error) {
	return h.of(program.Accumulate(h.backend, h.gradient(a), h.gradient(b))), nil
}

// AddScalar completes tensor.Adder.
func (*handles) AddScalar(tensor.Tensor, any, bool, ...tensor.FuncOpt) (tensor.Tensor, error) {
	panic("autodiff: a tape has no scalars")
}
