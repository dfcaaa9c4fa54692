//go:build kerfcuda

package cuda

// #include <cuda.h>
import "C"

import (
	"unsafe"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// cache is features of which only some rows are on the card. Kernels read the others
// over the bus, as they would a halo's: a row's slot is its place among the kept ones and then those.
type cache struct {
	slots, kept, others cu.DevicePtr
	count               int // of the kept ones
}

func (c *cache) sources() []any { return []any{c.kept, c.others, c.count} }

// Cache implements device.Resident.
func (d *Device) Cache(features graph.Features, order []int32, kept int) device.Matrix {
	rows, cols := features.Rows, features.Cols
	m, slots := &matrix{device: d, rows: rows, cols: cols, references: 1}, make([]int32, rows)
	for slot, row := range order {
		slots[row] = int32(slot)
	}
	m.cache = &cache{count: kept, slots: m.blocks.keep(upload(d, slots))}
	m.cache.kept = m.blocks.keep(d.take(kept * cols))
	for first, most := 0, runRows(cols); first < kept; first += most { // the host may have no room for a copy of all
		uploadTo(d, advance(m.cache.kept, first*cols), features.Select(order[first:min(first+most, kept)]).Values)
	}
	others := d.pinUntilReset((rows - kept) * cols)
	spread.Over(len(others)/cols, max(leastShareBytes/(4*cols), 1), func(first, end int) {
		for i := first; i < end; i++ {
			features.CopyRow(others[i*cols:], int(order[kept+i]))
		}
	})
	m.cache.others = cu.DevicePtr(uintptr(unsafe.Pointer(unsafe.SliceData(others))))
	return m
}

// pinUntilReset returns host memory that has the same address on the device, or none after a failure.
func (d *Device) pinUntilReset(count int) (values []float32) {
	if count == 0 {
		return nil
	}
	d.call("pin host memory for the features", func() error {
		var start unsafe.Pointer
		err := driverError(C.cuMemHostAlloc(&start, C.size_t(4*count), C.CU_MEMHOSTALLOC_DEVICEMAP)) //nolint:gocritic // it faults cgo's check
		if err == nil {
			values, d.memory.pinned = unsafe.Slice((*float32)(start), count), append(d.memory.pinned, start)
		}
		return err
	})
	return values
}

// unpin must follow a wait.
func (d *Device) unpin() {
	for _, start := range d.memory.pinned {
		d.call("give host memory back", func() error { return driverError(C.cuMemFreeHost(start)) })
	}
	d.memory.pinned = nil
}

// slotsOf returns, as scratch, those of so many listed rows.
func (d *Device) slotsOf(c *cache, rows cu.DevicePtr, count int) cu.DevicePtr {
	slots := d.scratch(count)
	d.pickRows(slots, c.slots, rows, count, 1)
	return slots
}

// pickCached returns the rows of a cached matrix that have some slots.
func (d *Device) pickCached(m *matrix, slots cu.DevicePtr, count int) *matrix {
	y := d.newMatrix(count, m.cols)
	d.launch("pickSources", byColumn(count, y.cols, y.cols), y.cols, y.at, m.cache.sources(), slots)
	return y
}

// multiplyCached sets out = x[:rows]·right, a run of rows at a time.
func (d *Device) multiplyCached(out cu.DevicePtr, x *matrix, right cu.DevicePtr, rows, cols int) {
	for first, most := 0, runRows(x.cols); first < rows; first += most {
		run := d.pickCached(x, advance(x.cache.slots, first), min(most, rows-first))
		d.multiply(advance(out, first*cols), run, right, run.rows, cols, false)
		run.Release()
	}
}
