//go:build kerfcuda

package cuda

import (
	_ "embed"
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"
	cublas "gorgonia.org/cu/blas"

	"github.com/kerf-gnn/kerf/internal/backend"
	"github.com/kerf-gnn/kerf/internal/protocol"
)

// ptx is made by scripts/cuda/build. The driver compiles it for the card at hand.
//
//go:embed kernels.ptx
var ptx string

// stream is the default one, the only one that the cuBLAS binding can use.
var stream = cu.NoStream

// Device implements backend.Backend. It lasts as long as its process.
type Device struct {
	card    protocol.GPU
	context cu.CUContext
	module  cu.Module
	kernels map[string]cu.Function
	blas    cublas.Standard

	memory  memory
	staging staging
	failure error
}

var _ backend.Backend = (*Device)(nil)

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

func describe(index int) (device cu.Device, card protocol.GPU, err error) {
	card.Index = index
	if device, err = cu.GetDevice(index); err != nil {
		return device, card, err
	}
	if card.Name, err = device.Name(); err != nil {
		return device, card, err
	}
	card.Bytes, err = device.TotalMem()
	return device, card, err
}

// Open returns the back end for one of Cards.
func Open(index int) (*Device, error) {
	d := &Device{kernels: map[string]cu.Function{}}
	device, card, err := describe(index)
	if err == nil {
		d.card = card
		d.context, err = device.RetainPrimaryCtx()
	}
	if err != nil {
		return nil, fmt.Errorf("open GPU %d: %w; see what nvidia-smi says of it", index, err)
	}
	d.call("load the kernels, which need a driver as new as the toolkit that built them", func() (err error) {
		d.module, err = cu.LoadData(ptx)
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

// These mirror kernels/threads.cuh.
const (
	blockThreads = 256
	teamLanes    = 8
)

// grid is the threads of a launch: lanes for each item, once per layer.
type grid struct{ items, lanes, layers int }

// byColumn has a thread for each column, or for four where width allows.
func byColumn(items, cols, width int) grid {
	if width%4 == 0 {
		cols /= 4
	}
	return grid{items, min(cols, blockThreads), 1}
}

func byTeam(items int) grid { return grid{items, teamLanes, 1} }

// launch queues a kernel, whose first parameter is the number of items.
func (d *Device) launch(kernel string, g grid, arguments ...any) {
	if g.items == 0 {
		return
	}
	words := appendWords([]uint64{uint64(g.items)}, arguments)
	parameters := make([]unsafe.Pointer, len(words))
	for i := range words {
		parameters[i] = unsafe.Pointer(&words[i])
	}
	d.call(kernel, func() (err error) {
		function, known := d.kernels[kernel]
		if !known {
			if function, err = d.module.Function(kernel); err != nil {
				return err
			}
			d.kernels[kernel] = function
		}
		perBlock := blockThreads / g.lanes
		return function.Launch((g.items+perBlock-1)/perBlock, g.layers, 1, g.lanes, perBlock, 1, 0, stream, parameters)
	})
}

// null is an absent array.
const null cu.DevicePtr = 0

// appendWords puts each argument in the low bytes of a word. A list is spread out.
func appendWords(words []uint64, arguments []any) []uint64 {
	for _, argument := range arguments {
		switch value := argument.(type) {
		case int:
			words = append(words, uint64(value))
		case uint64:
			words = append(words, value)
		case float32:
			words = append(words, uint64(math.Float32bits(value)))
		case cu.DevicePtr:
			words = append(words, uint64(value))
		case []any:
			words = appendWords(words, value)
		default:
			panic(fmt.Sprintf("cuda: a kernel cannot take a %T", argument))
		}
	}
	return words
}
