//go:build kerfcuda

package cuda

import (
	"maps"
	"unsafe"

	"gorgonia.org/cu"
)

// constant is the device's copy of a slice that never changes, such as the labels.
type constant struct {
	count int
	block *block
	used  bool // in the present step
}

// constants finds a copy by its slice's start. Holding that keeps another slice from getting the address.
type constants map[unsafe.Pointer]*constant

// remember is lend for values that never change, so that only the first step copies them.
func remember[T int32 | float32](d *Device, values []T) cu.DevicePtr {
	start := unsafe.Pointer(unsafe.SliceData(values))
	c := d.memory.constants[start]
	if c != nil && c.count < len(values) {
		d.borrow(c.block)
		c = nil
	}
	if c == nil {
		c = &constant{count: len(values), block: upload(d, values)}
		d.memory.constants[start] = c
	}
	c.used = true
	return c.block.at
}

// endStep forgets the copies that the step has not used.
func (all constants) endStep() {
	maps.DeleteFunc(all, func(_ unsafe.Pointer, c *constant) bool {
		stale := !c.used
		if stale {
			c.block.release()
		}
		c.used = false
		return stale
	})
}
