//go:build kerfcuda

package cuda

// #include <cuda.h>
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"gorgonia.org/cu"
)

// These mirror kernels/threads.cuh.
const (
	blockThreads = 256
	teamLanes    = 8
)

// grid is the threads of a launch: lanes for each item.
type grid struct{ items, lanes int }

// byColumn has a thread for each column, or for four where width allows.
func byColumn(items, cols, width int) grid {
	if width%4 == 0 {
		cols /= 4
	}
	return grid{items, min(cols, blockThreads)}
}

func byTeam(items int) grid { return grid{items, teamLanes} }
func byItem(items int) grid { return grid{items, 1} }

// launch queues a kernel, whose first parameter is the number of items.
func (d *Device) launch(kernel string, g grid, arguments ...any) {
	if g.items > math.MaxInt32 {
		d.call(kernel, func() error { return fmt.Errorf("%d rows and heads are too many for one card; use more GPUs", g.items) })
	} else if g.items > 0 {
		perBlock := blockThreads / g.lanes
		d.launchBlocks(kernel, ceilDiv(g.items, perBlock), g.lanes, perBlock, 0, g.items, arguments)
	}
}

// launchBlocks queues a kernel, which must always be given the same sharedBytes.
func (d *Device) launchBlocks(kernel string, blocks, lanes, perBlock, sharedBytes int, arguments ...any) {
	words := appendWords(nil, arguments)
	parameters := make([]unsafe.Pointer, len(words))
	for i := range words {
		parameters[i] = unsafe.Pointer(&words[i])
	}
	d.call(kernel, func() error {
		function, err := d.function(kernel, sharedBytes)
		if err != nil {
			return err
		}
		return function.Launch(blocks, 1, 1, lanes, perBlock, 1, sharedBytes, stream, parameters)
	})
}

func (d *Device) function(kernel string, sharedBytes int) (cu.Function, error) {
	if function, known := d.kernels[kernel]; known {
		return function, nil
	}
	function, err := d.module.Function(kernel)
	if err != nil {
		return function, err
	}
	// gorgonia.org/cu has no binding for this, and its Function is only the driver's handle.
	handle := *(*C.CUfunction)(unsafe.Pointer(&function))
	if err := driverError(C.cuFuncSetAttribute(handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(sharedBytes))); err != nil {
		return function, err
	}
	d.kernels[kernel] = function
	return function, nil
}

func driverError(status C.CUresult) error {
	if status != C.CUDA_SUCCESS {
		return fmt.Errorf("CUDA error %d", status)
	}
	return nil
}

// null is an absent array.
const null cu.DevicePtr = 0

// appendWords puts each argument in the low bytes of a word. A list is spread out.
func appendWords(words []uint64, arguments []any) []uint64 {
	for _, argument := range arguments {
		switch value := argument.(type) {
		case int:
			words = append(words, uint64(value))
		case bool:
			var word uint64
			if value {
				word = 1
			}
			words = append(words, word)
		case uint64:
			words = append(words, value)
		case float32:
			words = append(words, uint64(math.Float32bits(value)))
		case float64:
			words = append(words, math.Float64bits(value))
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
