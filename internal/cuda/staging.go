//go:build kerfcuda

package cuda

// #include <cuda.h>
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/cu"
)

const (
	stagingBytes = 64 << 20
	// A long copy goes in pieces, so that the bus moves one while the host fills the next.
	pieceBytes = 4 << 20
)

// staging is pinned host memory, which the device copies to and from without
// the host waiting. It is used from its start again after each wait.
type staging struct {
	room []byte
	used int
	// deliveries take results out of room once they have arrived.
	deliveries []func()
}

// pin calls the driver itself, as gorgonia.org/cu has no binding for this.
func (s *staging) pin() error {
	var start unsafe.Pointer
	status := C.cuMemAllocHost(&start, stagingBytes) //nolint:gocritic // it faults the check that cgo generates
	if status != C.CUDA_SUCCESS {
		return fmt.Errorf("CUDA error %d", status)
	}
	s.room = unsafe.Slice((*byte)(start), stagingBytes)
	return nil
}

// wait finishes all queued work and delivers its results.
func (d *Device) wait() {
	d.call("finish queued work", stream.Synchronize)
	s := &d.staging
	for _, deliver := range s.deliveries {
		if d.failure == nil {
			deliver()
		}
	}
	s.deliveries, s.used = nil, 0
}

// deliver waits only if a result is on its way.
func (d *Device) deliver() {
	if len(d.staging.deliveries) > 0 {
		d.wait()
	}
}

type plain interface {
	int32 | float32 | float64 | segment
}

// stage gives each piece of values, which lie at on the device, its room in pinned memory.
func stage[T plain](d *Device, at cu.DevicePtr, values []T, move func(at cu.DevicePtr, piece, pinned []byte) error) {
	s, size := &d.staging, int(unsafe.Sizeof(*new(T)))
	for piece := range slices.Chunk(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size*len(values)), min(pieceBytes, len(s.room))) {
		if s.used+len(piece) > len(s.room) {
			d.wait()
		}
		pinned := s.room[s.used:][:len(piece)]
		s.used += (len(piece) + 255) &^ 255
		d.call("copy", func() error { return move(at, piece, pinned) })
		at += cu.DevicePtr(len(piece))
	}
}

// upload returns a copy of values on the device. They may change as soon as it returns.
func upload[T plain](d *Device, values []T) *block {
	b := d.take(len(values) * int(unsafe.Sizeof(*new(T))) / 4)
	stage(d, b.at, values, func(at cu.DevicePtr, piece, pinned []byte) error {
		copy(pinned, piece)
		return cu.MemcpyHtoDAsync(at, unsafe.Pointer(&pinned[0]), int64(len(pinned)), stream)
	})
	return b
}

// lend is upload for the length of the present operation. No values give null.
func lend[T plain](d *Device, values []T) cu.DevicePtr {
	b := upload(d, values)
	d.memory.scratch = append(d.memory.scratch, b)
	return b.at
}

// download fills dst by the end of the next wait.
func download[T plain](d *Device, dst []T, from cu.DevicePtr) {
	stage(d, from, dst, func(at cu.DevicePtr, piece, pinned []byte) error {
		d.afterwards(func() { copy(piece, pinned) })
		return cu.MemcpyDtoHAsync(unsafe.Pointer(&pinned[0]), at, int64(len(pinned)), stream)
	})
}

// afterwards runs use once all that was downloaded so far has arrived.
func (d *Device) afterwards(use func()) { d.staging.deliveries = append(d.staging.deliveries, use) }
