//go:build kerfcuda

package cuda

import (
	"slices"
	"unsafe"

	"gorgonia.org/cu"
)

// constant is the device's copy of a slice that never changes, such as the
// labels. Holding its start keeps another slice from getting that address.
type constant struct {
	start unsafe.Pointer
	count int
	block *block
}

// mostConstants covers one step: node numbers, labels and the two weights of a loss.
const mostConstants = 4

// remember is lend for values that never change, so that only the first step copies them.
func remember[T int32 | float32](d *Device, values []T) cu.DevicePtr {
	m, wanted := &d.memory, constant{start: unsafe.Pointer(unsafe.SliceData(values)), count: len(values)}
	at := slices.IndexFunc(m.constants, func(c constant) bool { return c.start == wanted.start && c.count >= wanted.count })
	if at >= 0 {
		wanted = m.constants[at]
		m.constants = slices.Delete(m.constants, at, at+1)
	} else {
		wanted.block = upload(d, values)
	}
	m.constants = append(m.constants, wanted)
	if len(m.constants) > mostConstants {
		d.borrow(m.constants[0].block)
		m.constants = slices.Delete(m.constants, 0, 1)
	}
	return wanted.block.at
}
