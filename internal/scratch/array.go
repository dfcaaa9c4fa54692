package scratch

import (
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// Number is what an array may hold. The collector does not look for pointers in a file.
type Number interface {
	~uint8 | ~int32 | ~uint32 | ~int | ~int64 | ~uint64 | ~float32 | ~float64
}

// mappings has the memory of each mapped array, by its first byte.
var mappings = struct {
	sync.Mutex
	byStart map[*byte][]byte
	// baseline is what was resident of other files, such as the binary, when no page of these was.
	baseline int64
}{byStart: map[*byte][]byte{}}

// mappedBytes is their size, and mostMapped its peak.
var mappedBytes, mostMapped atomic.Int64

// PeakBytes returns the most that the mapped arrays have taken of the disk at once.
func PeakBytes() int64 { return mostMapped.Load() }

func sizeOf[T Number](count int) int64 { return int64(count) * int64(unsafe.Sizeof(T(0))) }

// Make is make([]T, count), on the heap if the budget has room and otherwise as by Map.
func Make[T Number](count int) ([]T, error) {
	if Fits(sizeOf[T](count)) {
		return pages.Make[T](count), nil
	}
	return Map[T](count)
}

// Map returns count zeros that lie in a file. They last until Free, or until the last Limit ends.
func Map[T Number](count int) ([]T, error) {
	file, err := Create(sizeOf[T](count))
	if err != nil {
		return nil, err
	}
	defer file.Close() // the mapping keeps it
	return mapArray[T](file, count)
}

func mapArray[T Number](file *File, count int) ([]T, error) {
	if count == 0 {
		return []T{}, nil
	}
	size := sizeOf[T](count)
	if int64(int(size)) != size {
		return nil, fmt.Errorf("an array of %d bytes is too large for a 32-bit process", size)
	}
	memory, err := mapFile(file.File, int(size))
	if err != nil {
		return nil, fmt.Errorf("mapping a scratch file of %d bytes: %w", size, err)
	}
	mappings.Lock()
	defer mappings.Unlock()
	if len(mappings.byStart) == 0 {
		_, mappings.baseline = resident()
	}
	mappings.byStart[&memory[0]] = memory
	mostMapped.Store(max(mostMapped.Load(), mappedBytes.Add(size)))
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), count), nil
}

func startOf[T Number](values []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(values))) }

// InFile reports whether values is a mapped array, or its beginning.
func InFile[T Number](values []T) bool {
	mappings.Lock()
	defer mappings.Unlock()
	return mappings.byStart[startOf(values)] != nil
}

// Free gives back the files of the arrays that are InFile, after which no part of them may be touched.
// It leaves any other slice to the collector.
func Free[T Number](arrays ...[]T) {
	mappings.Lock()
	defer mappings.Unlock()
	for _, values := range arrays {
		free(startOf(values))
	}
}

func free(start *byte) {
	if memory := mappings.byStart[start]; memory != nil {
		delete(mappings.byStart, start)
		mappedBytes.Add(-int64(len(memory)))
		unmap(memory)
	}
}

// Runs yields values in pieces, and paces between them.
func Runs[T Number](values []T) iter.Seq[[]T] {
	const runLength = 1 << 16
	return func(yield func([]T) bool) {
		for run := range slices.Chunk(values, runLength) {
			Pace(0)
			if !yield(run) {
				return
			}
		}
	}
}

// Copy is copy, paced.
func Copy[T Number](to, from []T) {
	for run := range Runs(from) {
		to = to[copy(to, run):]
	}
}
