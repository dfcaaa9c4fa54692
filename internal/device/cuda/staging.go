//go:build kerfcuda

package cuda

// #include <cuda.h>
import "C"

import (
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/spread"
)

const (
	stagingBytes = 64 << 20
	// A long copy goes in pieces, so that the bus moves one while the host fills the next.
	pieceBytes = 16 << 20
	// Up to this length a kernel copies, which saves handing the stream to the copy engine and back.
	kernelCopyBytes = 1 << 20
	// leastShareBytes is the shortest copy that pays for a goroutine.
	leastShareBytes = 1 << 20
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
	if err := driverError(C.cuMemAllocHost(&start, stagingBytes)); err != nil { //nolint:gocritic // it faults the check that cgo generates
		return err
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

// copyOnAllCores is copy for equal lengths. One core is several times slower than the bus.
func copyOnAllCores(dst, src []byte) {
	spread.Over(len(src), leastShareBytes, func(first, end int) { copy(dst[first:end], src[first:end]) })
}

type element interface {
	int32 | float32 | float64 | segment
}

// transfer copies between values and their place on the device, through pinned memory. cross gets each
// piece with its room there, before the copy is queued.
func transfer[T element](d *Device, at cu.DevicePtr, values []T, up bool, cross func(piece, pinned []byte)) {
	s, size := &d.staging, int(unsafe.Sizeof(*new(T)))
	for piece := range slices.Chunk(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size*len(values)), min(pieceBytes, len(s.room))) {
		if s.used+len(piece) > len(s.room) {
			d.wait()
		}
		pinned := s.room[s.used:][:len(piece)]
		s.used += (len(piece) + 255) &^ 255
		cross(piece, pinned)
		// Pinned memory has the same address on the device.
		to, from := cu.DevicePtr(uintptr(unsafe.Pointer(&pinned[0]))), at
		if up {
			to, from = from, to
		}
		if len(piece) <= kernelCopyBytes {
			d.launch("copyWords", byItem(len(piece)/4), to, from)
		} else {
			d.call("copy", func() error { return cu.MemcpyAsync(to, from, int64(len(piece)), stream) })
		}
		at += cu.DevicePtr(len(piece))
	}
}

// upload returns a copy of values on the device. They may change as soon as it returns.
func upload[T element](d *Device, values []T) *block {
	b := d.take(len(values) * int(unsafe.Sizeof(*new(T))) / 4)
	uploadTo(d, b.at, values)
	return b
}

func uploadTo[T element](d *Device, at cu.DevicePtr, values []T) {
	transfer(d, at, values, true, func(piece, pinned []byte) { copyOnAllCores(pinned, piece) })
}

// lend is upload for the length of the present operation. No values give null.
func lend[T element](d *Device, values []T) cu.DevicePtr { return d.borrow(upload(d, values)) }

// download fills dst by the end of the next wait.
func download[T element](d *Device, dst []T, from cu.DevicePtr) {
	transfer(d, from, dst, false, func(piece, pinned []byte) { d.afterwards(func() { copyOnAllCores(piece, pinned) }) })
}

// afterwards runs use once all that was downloaded so far has arrived.
func (d *Device) afterwards(use func()) { d.staging.deliveries = append(d.staging.deliveries, use) }
