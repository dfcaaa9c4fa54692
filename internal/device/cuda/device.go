//go:build kerfcuda

package cuda

import (
	_ "embed"
	"fmt"
	"runtime"

	"gorgonia.org/cu"
	cublas "gorgonia.org/cu/blas"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// fatbin is the kernels, as scripts/cuda/env compiles them.
//
//go:embed kernels.fatbin
var fatbin string

// stream is the default one, the only one that the cuBLAS binding can use.
var stream = cu.NoStream

// Device implements device.Resident. It lasts as long as its process.
type Device struct {
	card    protocol.GPU
	context cu.CUContext
	module  cu.Module
	kernels map[string]cu.Function
	blas    cublas.Standard

	multiprocessors int

	memory   memory
	staging  staging
	outboxes outboxes
	failure  error
}

var _ device.Resident = (*Device)(nil)

// Cards lists the GPUs that this process may use.
func Cards() ([]protocol.GPU, error) {
	count, err := cu.NumDevices()
	if err != nil {
		return nil, fmt.Errorf("count the GPUs: %w", err)
	}
	cards := make([]protocol.GPU, count)
	for index := range cards {
		if _, cards[index], err = describe(index); err != nil {
			return nil, fmt.Errorf("GPU %d: %w", index, err)
		}
	}
	return cards, nil
}

// turing is the oldest compute capability that the kernels are built for.
const turing = 75

func describe(index int) (device cu.Device, card protocol.GPU, err error) {
	card.Index = index
	if device, err = cu.GetDevice(index); err != nil {
		return device, card, err
	}
	if card.Name, err = device.Name(); err != nil {
		return device, card, err
	}
	if card.Bytes, err = device.TotalMem(); err != nil {
		return device, card, err
	}
	major, err := device.Attribute(cu.ComputeCapabilityMajor)
	if err != nil {
		return device, card, err
	}
	minor, err := device.Attribute(cu.ComputeCapabilityMinor)
	if err == nil && 10*major+minor < turing {
		err = fault.Inputf("the %s has compute capability %d.%d, and Kerf needs 7.5 (Turing) or newer; "+
			"if the host has other cards, choose them with CUDA_VISIBLE_DEVICES", card.Name, major, minor)
	}
	card.Hopper = major == 9
	return device, card, err
}

// Open returns the back end for one of Cards.
func Open(index int) (*Device, error) {
	d := &Device{kernels: map[string]cu.Function{}}
	d.memory.constants, d.outboxes.opened = constants{}, map[mailbox]mapping{}
	device, card, err := describe(index)
	if err == nil {
		d.card = card
		d.multiprocessors, err = device.Attribute(cu.MultiprocessorCount)
	}
	if err == nil {
		d.context, err = device.RetainPrimaryCtx()
	}
	if err != nil {
		return nil, fmt.Errorf("open GPU %d: %w; see what nvidia-smi says of it", index, err)
	}
	d.call("load the kernels, which need a driver as new as the toolkit that built them", func() (err error) {
		d.module, err = cu.LoadData(fatbin)
		return err
	})
	// Its default maths is full float32, without TF32.
	d.call("start cuBLAS", func() error { return d.blas.Init() })
	d.call("pin host memory", d.staging.pin)
	return d, d.Check()
}

// Check returns the first failure since the last Check. After one, results are
// meaningless and the device must be Reset.
func (d *Device) Check() error {
	failure := d.failure
	d.failure = nil
	return failure
}

// call runs driver calls. A context belongs to a thread, and the tape runs
// operations on any.
func (d *Device) call(what string, work func() error) {
	if d.failure != nil {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cu.SetCurrentContext(d.context)
	if err == nil {
		err = work()
	}
	if err != nil {
		d.failure = fmt.Errorf("%v: %s: %w", d.card, what, err)
	}
}
