package scratch

import (
	"fmt"
	"iter"
	"math"
	"os"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// Number is what an array may hold. The collector does not look for pointers in a file.
type Number interface {
	~uint8 | ~uint16 | ~int32 | ~uint32 | ~int | ~int64 | ~uint64 | ~float32 | ~float64
}

// mappings has the memory of each mapped array, by its first byte.
var mappings = struct {
	sync.Mutex
	byStart map[*byte][]byte
	// baseline is what was resident of other files, such as the binary, when no page of these was.
	baseline int64
	// windows are the stretches that loops now visit at random.
	windows [][]byte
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

func address(at *byte) uintptr { return uintptr(unsafe.Pointer(at)) }

var pageSize = os.Getpagesize()

// mappingAt returns the memory of the mapped array that holds a byte, or nil.
func mappingAt(at *byte) []byte {
	for start, memory := range mappings.byStart {
		if address(at)-address(start) < uintptr(len(memory)) {
			return memory
		}
	}
	return nil
}

// InFile reports whether values is a mapped array, or a part of one.
func InFile[T Number](values []T) bool {
	if mappedBytes.Load() == 0 {
		return false
	}
	mappings.Lock()
	defer mappings.Unlock()
	return mappingAt(startOf(values)) != nil
}

// Free gives back the files of mapped arrays, after which no part of them may be touched.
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

// Grow is slices.Grow for an array of Make, or a slice of the heap. It frees values if it moves them.
func Grow[T Number](values []T, more int) ([]T, error) {
	if more <= cap(values)-len(values) {
		return values, nil
	}
	size := len(values) + max(more, len(values))
	if Fits(sizeOf[T](size)) && !InFile(values) {
		if len(values) == 0 { // slices.Grow would touch every page, and each is a small one
			return pages.Make[T](more)[:0], nil
		}
		return slices.Grow(values, more), nil
	}
	larger, err := Map[T](size)
	if err != nil {
		return values, err
	}
	Copy(larger, values)
	Free(values)
	return larger[:len(values)], nil
}

// Move puts an array into a file, unless it is in one or is small.
func Move[T Number](values *[]T) error {
	if sizeOf[T](len(*values)) <= smallBytes || InFile(*values) {
		return nil
	}
	moved, err := Map[T](len(*values))
	if err == nil {
		Copy(moved, *values)
		*values = moved
	}
	return err
}

// Bands cuts the rows of a compressed sparse matrix into ranges whose entries fit the Window, at entryBytes each.
// A loop that would visit all rows at random makes one pass for each range instead. There is only
// one unless entries is InFile. The offsets are read as unsigned.
func Bands(offsets, entries []int32, entryBytes int) iter.Seq2[int32, int32] {
	return func(yield func(first, end int32) bool) {
		most, inFile := int64(math.MaxInt64), InFile(entries)
		if inFile {
			most = Window() / int64(entryBytes)
		}
		for first, rows := 0, len(offsets)-1; first < rows; {
			fitting := sort.Search(rows-first, func(i int) bool { return int64(uint32(offsets[first+i+1]-offsets[first])) > most })
			end := first + max(fitting, 1)
			if inFile {
				makeRoom(int64(uint32(offsets[end]-offsets[first])) * int64(entryBytes))
			}
			if !yield(int32(first), int32(end)) {
				return
			}
			first = end
		}
	}
}

// runLength is how many values a loop takes in order between two looks.
const runLength = 1 << 16

// Runs yields values in pieces, and paces between them.
func Runs[T Number](values []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for run := range slices.Chunk(values, runLength) {
			Visit()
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
