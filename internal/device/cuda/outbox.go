//go:build kerfcuda

package cuda

// #include <cuda.h>
import "C"

import (
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// outboxes is the memory from which other processes copy rows, and theirs that this one has opened.
// Rounds use two by turns; device.Outboxes says why that is enough.
type outboxes struct {
	own  [2]outbox
	turn int
	// opened has each sender's two.
	opened map[mailbox]mapping
}

// outbox is an allocation of its own, since the driver shares whole ones. It outlasts Reset: freeing it
// while a peer has it open is undefined, and only a later round proves that all have closed it.
type outbox struct {
	block
	handle device.Handle
	// outgrown is its predecessor, which peers close in this round.
	outgrown block
}

type mailbox struct{ sender, turn int }

type mapping struct {
	handle device.Handle
	at     cu.DevicePtr
}

// Post implements device.Outboxes.
func (d *Device) Post(m, rows device.Matrix) device.Handle {
	defer d.done()
	o := &d.outboxes
	o.turn = 1 - o.turn
	box, count := &o.own[o.turn], m.Rows()
	if rows != nil {
		count = rows.Rows()
	}
	d.free(&box.outgrown)
	d.grow(box, 4*count*m.Cols())
	if rows == nil {
		d.copyWithin(box.at, d.values(m), count*m.Cols())
	} else {
		d.pickRows(box.at, d.values(m), d.values(rows), count, m.Cols())
	}
	d.wait()
	return box.handle
}

// grow gives an outbox room for so many bytes, and a handle.
func (d *Device) grow(box *outbox, bytes int) {
	const unit = 2 << 20 // smaller allocations share a page, all of which a peer would see
	if box.at == null || box.bytes < bytes {
		box.outgrown, box.handle = box.block, device.Handle{}
		box.block = d.obtain(unit * (1 + (bytes+bytes/16)/unit))
	}
	if box.handle == (device.Handle{}) {
		d.call("share memory", func() error {
			var handle C.CUipcMemHandle
			if C.cuIpcGetMemHandle(&handle, C.CUdeviceptr(box.at)) == C.CUDA_SUCCESS {
				box.handle = *(*device.Handle)(unsafe.Pointer(&handle))
			}
			return nil
		})
	}
}

// Collect implements device.Outboxes.
func (d *Device) Collect(parcels []device.Parcel, cols int) (device.Matrix, error) {
	rows := 0
	for _, parcel := range parcels {
		rows += parcel.Rows
	}
	y := d.newMatrix(rows, cols)
	next := y.at
	for _, parcel := range parcels {
		from, err := d.open(parcel)
		if err != nil {
			y.Release()
			return nil, err
		}
		d.copyWithin(next, advance(from, parcel.First*cols), parcel.Rows*cols)
		next = advance(next, parcel.Rows*cols)
	}
	return y, nil
}

// open returns the place of a sender's outbox. Its refusal is no failure of this device.
func (d *Device) open(parcel device.Parcel) (_ cu.DevicePtr, refusal error) {
	o := &d.outboxes
	key := mailbox{parcel.Sender, o.turn}
	if known, open := o.opened[key]; open && known.handle == parcel.Handle {
		return known.at, nil
	}
	d.close(key)
	if parcel.Handle == (device.Handle{}) {
		return null, fmt.Errorf("rank %d cannot share its memory", parcel.Sender)
	}
	d.call("open a peer's memory", func() error {
		var at C.CUdeviceptr
		handle := *(*C.CUipcMemHandle)(unsafe.Pointer(&parcel.Handle))
		status := C.cuIpcOpenMemHandle(&at, handle, C.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
		if status == C.CUDA_SUCCESS {
			o.opened[key] = mapping{parcel.Handle, cu.DevicePtr(at)}
		} else {
			refusal = fmt.Errorf("%v cannot open the memory of rank %d: %w", d.card, parcel.Sender, driverError(status))
		}
		return nil
	})
	return o.opened[key].at, refusal
}

// close must follow a wait for the copies from that outbox.
func (d *Device) close(key mailbox) {
	if known, open := d.outboxes.opened[key]; open {
		d.call("close a peer's memory", func() error {
			C.cuIpcCloseMemHandle(C.CUdeviceptr(known.at)) // it may fail if the peer is dead
			return nil
		})
		delete(d.outboxes.opened, key)
	}
}
