package cpu

import "github.com/kerf-gnn/kerf/internal/device/kernel"

// thread is one thread's scratch memory.
type thread struct {
	index int
	stacks
	// shared holds the tiles that several ops read, in lasting, until the thread moves on to other rows.
	shared  []sharedTile
	lasting stacks
}

type stacks struct {
	floats  stack[float32]
	ints    stack[int32]
	bits    stack[uint32]
	doubles stack[float64]
}

// stack hands out slices of no particular content, which start on cache lines.
type stack[T any] struct {
	room []T
	used int
}

func (s *stack[T]) take(n int) []T {
	const smallest = 1 << 13 // Go aligns allocations of this size to pages
	start := s.used
	s.used += (n + 15) &^ 15
	if s.used > len(s.room) {
		s.room = make([]T, max(2*s.used, smallest)) // slices in use keep the old room alive
	}
	return s.room[start : start+n : start+n]
}

type scratchMark struct{ floats, ints, bits, doubles int }

func (s *stacks) mark() scratchMark {
	return scratchMark{s.floats.used, s.ints.used, s.bits.used, s.doubles.used}
}

func (s *stacks) rewind(to scratchMark) {
	s.floats.used, s.ints.used, s.bits.used, s.doubles.used = to.floats, to.ints, to.bits, to.doubles
}

func (s *stacks) dense(rows, cols int) kernel.Dense {
	return kernel.NewDense(s.floats.take(rows*cols), rows, cols)
}

// sparse returns room for the given rows and entries, with the kernels' slack.
func (s *stacks) sparse(rows, entries int) kernel.Sparse {
	return kernel.Sparse{
		Offsets: s.ints.take(rows + 1),
		Indices: s.ints.take(entries + kernel.Slack),
		Values:  s.floats.take(entries + kernel.Slack),
	}
}

// packRoom returns room for the panels of m.
func (t *thread) packRoom(m kernel.Dense) []float32 {
	return t.floats.take(kernel.PackedLen(m.Rows, m.Cols))
}

// evenOffsets returns the offsets of count segments of one length.
func (t *thread) evenOffsets(count, length int) []int32 {
	offsets := t.ints.take(count + 1)
	for i := range offsets {
		offsets[i] = int32(i * length)
	}
	return offsets
}

func (t *thread) filled(n int, value float32) []float32 { return fill(t.floats.take(n), value) }

func fill(values []float32, value float32) []float32 {
	for i := range values {
		values[i] = value
	}
	return values
}
