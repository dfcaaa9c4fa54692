// Package shapes is a back end that holds only the shapes of matrices, and counts the memory
// that a real one would take for them. It reads and writes no value, so slices may be nil.
package shapes

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Policy says when a real back end gives a matrix memory.
type Policy struct {
	// Tiled is the CPU's way: all work waits for a reader, and a result that is read once never exists whole.
	// A GPU puts off only elementwise work and products, and copies all that the host lends it.
	Tiled bool
	// TensorCores says that a GPU's products do that elementwise work as they read, where widths are multiples of 4.
	TensorCores bool
	// Files says which matrices the CPU keeps on disk.
	Files scratch.Plan
}

// Device implements device.Backend.
type Device struct {
	Policy
	blocks       []*block
	memory, disk tally
}

var _ device.Backend = (*Device)(nil)

type block struct {
	words int
	taken bool
	home  *tally
}

// tally counts words of four bytes.
type tally struct{ held, peak int }

func (t *tally) add(words int) {
	t.held += words
	t.peak = max(t.peak, t.held)
}

// take reuses the smallest free block that is at most twice too large, as both real back ends do.
func (d *Device) take(words int, inFile bool) *block {
	home := &d.memory
	if inFile {
		home = &d.disk
	}
	var best *block
	for _, b := range d.blocks {
		if !b.taken && b.home == home && b.words >= words && b.words <= 2*words && (best == nil || b.words < best.words) {
			best = b
		}
	}
	if best == nil {
		best = &block{words: words, home: home}
		d.blocks = append(d.blocks, best)
		home.add(words)
	}
	best.taken = true
	return best
}

// Peak returns the most bytes that were held since the last call.
func (d *Device) Peak() int64 {
	peak := d.memory.peak
	d.memory.peak = d.memory.held
	return 4 * int64(peak)
}

// PeakOnDisk returns the most bytes that were ever in files.
func (d *Device) PeakOnDisk() int64 { return 4 * int64(d.disk.peak) }

// Trim implements device.Storage.
func (d *Device) Trim() {
	d.blocks = slices.DeleteFunc(d.blocks, func(b *block) bool {
		if !b.taken {
			b.home.add(-b.words)
		}
		return !b.taken
	})
}

// Reset implements device.Storage.
func (d *Device) Reset() { d.blocks, d.memory.held, d.disk.held = nil, 0, 0 }

// Dense returns a matrix that has memory of its own.
func (d *Device) Dense(rows, cols int) device.Matrix { return materialised(d.computed(rows, cols)) }

// Resident is Dense for one that never goes to a file.
func (d *Device) Resident(rows, cols int) device.Matrix {
	m := d.computed(rows, cols)
	m.reserve(rows * cols)
	m.stored = true
	return materialised(m)
}

// Cached is Dense for one of which only a share of the rows has memory.
func (d *Device) Cached(rows, cols int, share float64) device.Matrix {
	m := d.computed(rows, cols)
	m.reserve(rows + int(share*float64(rows))*cols)
	m.stored = true
	return materialised(m)
}

// Sparse returns sparse features with so many values.
func (d *Device) Sparse(rows, cols, values int) device.Matrix {
	m := d.computed(rows, cols)
	m.sparse = &sparseInput{owner: m, values: values}
	if d.Tiled {
		m.reserve(2 * values)
	}
	return materialised(m)
}

// Load implements device.Storage.
func (d *Device) Load(features graph.Features) device.Matrix {
	if features.Sparse() {
		return d.Sparse(features.Rows, features.Cols, len(features.Values))
	}
	return d.Dense(features.Rows, features.Cols)
}

// Wrap implements device.Storage.
func (d *Device) Wrap(rows, cols int, _ []float32, _ func()) device.Matrix {
	if !d.Tiled {
		return d.Dense(rows, cols)
	}
	return &matrix{device: d, rows: rows, cols: cols, references: 1, stored: true, borrowed: true}
}

// Materialise implements device.Storage.
func (*Device) Materialise(m device.Matrix) { materialised(m) }

// Finish implements device.Storage.
func (*Device) Finish() {}

// Read implements device.Storage. The CPU computes a matrix that streams no other straight into the destination.
func (d *Device) Read(m device.Matrix, _ int, _ []float32) {
	if !d.Tiled || len(m.(*matrix).streamed) > 0 {
		materialised(m)
	}
}

// Gather implements device.Storage.
func (*Device) Gather(m device.Matrix, _ []int32, _ []float32) { materialised(m) }

// Select implements device.Storage.
func (d *Device) Select(m device.Matrix, rows []int32) device.Matrix {
	if sparse := materialised(m).sparse; sparse != nil {
		return d.Sparse(len(rows), m.Cols(), sparse.values*len(rows)/max(m.Rows(), 1))
	}
	return d.Dense(len(rows), m.Cols())
}
