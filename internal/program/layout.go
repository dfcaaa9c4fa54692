package program

import "math"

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
	Span  Span // empty for the roles that are not held

	// A fresh tensor is uniform on centre ± bound.
	centre, bound    float64
	transposed, used bool
}

// Role says how a tensor is held.
type Role uint8

// The roles of tensors.
const (
	Vector    Role = iota // trained
	Matrix                // trained; held [in, out]
	Statistic             // a running mean or variance
	Zero                  // not held: it is always zero
	Counter               // not held: PyTorch's count of batches
)

// Span is the place of one tensor in a model's flat weights.
type Span struct{ Offset, Len int }

// In returns the span's share of weights, or of their gradient.
func (s Span) In(flat []float32) []float32 { return flat[s.Offset : s.Offset+s.Len] }

// Count returns the number of values in the tensor.
func (t *Tensor) Count() int64 {
	count := int64(1)
	for _, size := range t.Shape {
		count *= int64(size)
	}
	return count
}

// Position returns where PyTorch keeps the i-th value that Kerf holds.
func (t *Tensor) Position(i int) int {
	if !t.transposed {
		return i
	}
	out, in := t.Shape[0], t.Shape[1]
	return i%out*in + i/out
}

// Glorot is the bound of most fresh weights in PyG.
func Glorot(in, out int) float64 { return math.Sqrt(6 / float64(in+out)) }

// Kaiming is the bound of torch.nn.Linear.
func Kaiming(in int) float64 { return 1 / math.Sqrt(float64(in)) }

// Tensor declares a tensor whose fresh values lie within ±bound. Stored weights follow the order of declaration.
func (b *Builder) Tensor(name string, role Role, bound float64, shape ...int) *Tensor {
	t := &Tensor{Name: name, Shape: shape, Role: role, bound: bound}
	b.tensors = append(b.tensors, t)
	return t
}

// Weight declares a matrix that PyTorch keeps as torch.nn.Linear does: [out, in].
func (b *Builder) Weight(name string, in, out int, bound float64) *Tensor {
	t := b.Tensor(name, Matrix, bound, out, in)
	t.transposed = true
	return t
}

// constant declares a vector whose fresh values are all the same.
func (b *Builder) constant(name string, role Role, value float64, width int) *Tensor {
	t := b.Tensor(name, role, 0, width)
	t.centre = value
	return t
}

// layOut gives each tensor that is held its span.
func layOut(tensors []*Tensor) (layout Layout) {
	place := func(held func(Role) bool) {
		for _, t := range tensors {
			if held(t.Role) {
				t.Span = Span{Offset: layout.Size, Len: int(t.Count())}
				layout.Size += t.Span.Len
			}
		}
	}
	place(func(role Role) bool { return role == Vector || role == Matrix })
	layout.Trainable = layout.Size
	place(func(role Role) bool { return role == Statistic })
	for _, t := range tensors {
		layout.Tensors = append(layout.Tensors, *t)
	}
	return layout
}
