package cpu

import (
	"math/bits"
	"slices"

	"github.com/kerf-gnn/kerf/internal/scratch"
)

// arena reuses blocks of memory, so that a step pays for no page faults.
type arena struct{ blocks []*block }

type block struct {
	values []float32
	unmap  func()
	taken  bool
	inFile bool
}

// take returns n floats of no particular content, and the way to give them back.
func (a *arena) take(n int, inFile bool) (values []float32, free func()) {
	var best *block
	for _, b := range a.blocks {
		// A much larger block is left for the matrix that it was made for.
		fits := !b.taken && b.inFile == inFile && len(b.values) >= n && len(b.values) <= 2*max(n, smallestBlock)
		if fits && (best == nil || len(b.values) < len(best.values)) {
			best = b
		}
	}
	if best == nil {
		best = makeBlock(n, inFile)
		a.blocks = append(a.blocks, best)
	}
	best.taken = true
	return best.values[:n:n], func() { best.taken = false }
}

const smallestBlock = 1 << 12

// sizeClass rounds n up by at most a quarter, so that batches of slightly
// different sizes share blocks. Pages that are never touched cost nothing.
func sizeClass(n int) int {
	step := max(1<<bits.Len(uint(n))/8, smallestBlock)
	return max((n+step-1)/step, 1) * step
}

func makeBlock(n int, inFile bool) *block {
	if !inFile {
		return newBlock(sizeClass(n), n)
	}
	values := scratch.Array[float32](sizeClass(n))
	return &block{values: values, unmap: func() { scratch.Free(values) }, inFile: true}
}

func heapBlock(n int) *block { return &block{values: make([]float32, n), unmap: func() {}} }

// Trim implements device.Storage.
func (a *arena) Trim() {
	a.blocks = slices.DeleteFunc(a.blocks, func(b *block) bool {
		if !b.taken {
			b.unmap()
		}
		return !b.taken
	})
}

// Reset implements device.Storage.
func (a *arena) Reset() {
	for _, b := range a.blocks {
		b.unmap()
	}
	a.blocks = nil
}

// InUse returns the bytes that live matrices hold.
func (a *arena) InUse() (bytes int) {
	for _, b := range a.blocks {
		if b.taken {
			bytes += 4 * len(b.values)
		}
	}
	return bytes
}
