//go:build kerfcuda

package cuda

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"gorgonia.org/cu"
)

// memory keeps the blocks that the driver has given, since asking it is slow
// and giving back waits for the stream.
type memory struct {
	blocks []*block
	// scratch is released at the end of the present operation.
	scratch   blocks
	constants constants
	pinned    []unsafe.Pointer // of caches
	// exact makes every block as long as asked for, so that a checker sees an access past its end.
	exact bool

	held, peak atomic.Int64
}

type block struct {
	at         cu.DevicePtr
	bytes      int
	references int
}

func (b *block) retain() *block {
	b.references++
	return b
}

func (b *block) release() { b.references-- }

// blocks is the memory that something holds.
type blocks []*block

// keep takes over b, and returns its place.
func (held *blocks) keep(b *block) cu.DevicePtr {
	*held = append(*held, b)
	return b.at
}

func (held *blocks) release() {
	for _, b := range *held {
		b.release()
	}
}

// sizeClass rounds up by at most a thirty-second, so that batches of slightly different sizes share blocks.
func sizeClass(bytes int) int {
	step := max(1<<bits.Len(uint(bytes))/64, 512)
	return (bytes + step - 1) / step * step
}

// take returns room of no particular content for count words of four bytes.
func (d *Device) take(count int) *block {
	m := &d.memory
	size, largest := sizeClass(4*count), 2*sizeClass(4*count)
	if m.exact {
		size, largest = 4*count, 4*count
	}
	var best *block
	for _, b := range m.blocks {
		if b.references == 0 && b.bytes >= size && b.bytes <= largest && (best == nil || b.bytes < best.bytes) {
			best = b
		}
	}
	if best == nil {
		best = d.allocate(size)
	}
	best.references = 1
	return best
}

func (d *Device) allocate(bytes int) *block {
	b := d.obtain(bytes)
	if b.at != null {
		d.memory.blocks = append(d.memory.blocks, &b)
	}
	return &b
}

// obtain asks the driver for memory.
func (d *Device) obtain(bytes int) block {
	m, b := &d.memory, block{bytes: bytes}
	if bytes == 0 {
		return b
	}
	d.call("take memory", func() (err error) {
		if b.at, err = cu.MemAlloc(int64(bytes)); errors.Is(err, cu.OutOfMemory) {
			d.Trim()
			b.at, err = cu.MemAlloc(int64(bytes))
		}
		if errors.Is(err, cu.OutOfMemory) {
			return fmt.Errorf("out of device memory: this worker holds %.1f MiB of the card's %d and needs %.1f more; "+
				"use more GPUs, a narrower model, or sampled batches (--fanout)", float64(m.held.Load())/(1<<20), d.card.Bytes>>20, float64(bytes)/(1<<20))
		}
		return err
	})
	if b.at != null {
		m.peak.Store(max(m.peak.Load(), m.held.Add(int64(bytes))))
	}
	return b
}

// free gives the driver back memory that no queued work uses.
func (d *Device) free(b *block) {
	if b.at != null {
		d.call("give memory back", func() error { return cu.MemFree(b.at) })
		d.memory.held.Add(-int64(b.bytes))
	}
	*b = block{}
}

// scratch is take for the length of the present operation.
func (d *Device) scratch(count int) cu.DevicePtr { return d.borrow(d.take(count)) }

// borrow releases b at the end of the present operation.
func (d *Device) borrow(b *block) cu.DevicePtr { return d.memory.scratch.keep(b) }

// Trim implements device.Storage.
func (d *Device) Trim() {
	d.wait()
	if d.failure != nil {
		return // nothing can be given back until Reset
	}
	d.memory.blocks = slices.DeleteFunc(d.memory.blocks, func(b *block) bool {
		if b.references == 0 {
			d.free(b)
		}
		return b.references == 0
	})
}

// Reset implements device.Storage. It leaves a failure for Check to report.
func (d *Device) Reset() {
	failure := d.Check()
	d.staging.deliveries, d.memory.scratch, d.memory.constants = nil, nil, constants{}
	for _, b := range d.memory.blocks {
		b.references = 0
	}
	d.Trim()
	d.unpin()
	for key := range d.outboxes.opened {
		d.close(key)
	}
	if failure != nil {
		d.failure = failure
	}
}

// InUse returns the bytes that live matrices and graphs hold.
func (d *Device) InUse() (bytes int) {
	for _, b := range d.memory.blocks {
		if b.references != 0 {
			bytes += b.bytes
		}
	}
	for _, c := range d.memory.constants {
		bytes -= c.block.bytes
	}
	return bytes
}

// Held returns the bytes taken from the driver, now and at most. Any goroutine may ask.
func (d *Device) Held() (now, peak int64) { return d.memory.held.Load(), d.memory.peak.Load() }
