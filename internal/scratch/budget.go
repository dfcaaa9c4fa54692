package scratch

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// How a budget is shared out. Arrays go to the heap while it holds less than a third, which leaves room for what
// cannot go to a file. The collector keeps the heap and the binary within three quarters. Mapped pages stay while the
// process is within that too, and may always take an eighth. The last eighth is for what is touched between two looks.
func arrayShare(budget int64) int64   { return budget / 3 }
func settledShare(budget int64) int64 { return budget / 4 * 3 }
func pageShare(budget int64) int64    { return budget / 8 }

const (
	// smallBytes are never worth a file.
	smallBytes = 1 << 20
	// lookInterval is the least time between two looks at the resident memory.
	lookInterval = 100 * time.Microsecond
	// watchInterval is that of the looks that catch a loop without Pace. They come late when all cores are busy.
	watchInterval = 5 * time.Millisecond
)

// budget is in bytes, and 0 without a Limit.
var budget atomic.Int64

// limits counts those that have not ended.
var limits struct {
	sync.Mutex
	count          int
	collectorLimit int64 // before the first
	stop           chan struct{}
}

// Limit keeps the process within so many bytes until end is called, or until a later Limit; 0 sets no bound. Like
// the memory itself it belongs to the whole process. When the last Limit ends, every mapped array is freed.
func Limit(bytes int64) (end func()) {
	limits.Lock()
	defer limits.Unlock()
	limits.count++
	if limits.count == 1 {
		limits.collectorLimit, limits.stop = debug.SetMemoryLimit(-1), make(chan struct{})
		go watch(limits.stop)
	}
	earlier := setBudget(bytes)
	return sync.OnceFunc(func() {
		limits.Lock()
		defer limits.Unlock()
		limits.count--
		if limits.count > 0 {
			setBudget(earlier)
			return
		}
		setBudget(0)
		close(limits.stop)
		mappings.Lock()
		defer mappings.Unlock()
		for start := range mappings.byStart {
			free(start)
		}
	})
}

func setBudget(bytes int64) (earlier int64) {
	heap := int64(math.MaxInt64)
	if bytes > 0 {
		Evict()
		_, files := resident()
		heap = max(settledShare(bytes)-files, bytes/2)
	}
	debug.SetMemoryLimit(min(heap, limits.collectorLimit))
	return budget.Swap(bytes)
}

// Budget returns the bytes of the Limit, or 0.
func Budget() int64 { return budget.Load() }

// Fits reports whether an array of so many bytes may go to the heap.
func Fits(bytes int64) bool { return bytes <= smallBytes || heapHasRoom(bytes) }

func heapHasRoom(bytes int64) bool {
	limit := Budget()
	if limit == 0 {
		return true
	}
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return int64(heap[0].Value.Uint64())+bytes <= arrayShare(limit)
}

// Window returns how many bytes of mapped arrays a loop can visit at random, while it reads others in order.
func Window() int64 {
	if plan := Followed(); plan.Least > 0 {
		return plan.Window()
	}
	limit := Budget()
	if limit == 0 {
		return math.MaxInt64
	}
	return max(pageShare(limit)/2, (settledShare(limit)-unmapped())/2, smallBytes)
}

// Visit gives back the pages of the mapped arrays if they take the process past its budget. A loop that jumps about
// in one calls it before each row, because one touch can map 2 MiB. It costs one load while nothing is mapped.
func Visit() {
	if mappedBytes.Load() > 0 {
		look()
	}
}

// Pace is Visit for a loop that takes short rows in order. It acts on 0 and on one row in sixteen, whatever their stride.
func Pace(row int) {
	const goldenRatio = 0x9e3779b1
	if mappedBytes.Load() > 0 && uint32(row)*goldenRatio < 1<<28 {
		look()
	}
}

// PaceValues is Visit for a loop that takes every value in order.
func PaceValues(index int) {
	if index%runLength == 0 {
		Visit()
	}
}

// Cores returns how many of the process's cores may each hold so many bytes on the heap, which is at least one.
func Cores(bytesEach int64) int {
	cores := int64(runtime.GOMAXPROCS(0))
	if limit := Budget(); limit > 0 {
		cores = min(cores, max(1, arrayShare(limit)/max(bytesEach, 1)))
	}
	return int(cores)
}

// Shrink makes room for a child process, if this one holds much of its budget.
func Shrink() {
	if all, _ := resident(); Budget() > 0 && all > arrayShare(Budget()) {
		Evict()
		debug.FreeOSMemory()
	}
}

var (
	began    = time.Now()
	nextLook atomic.Int64 // since began
)

// look holds up every paced loop while it evicts.
func look() {
	if int64(time.Since(began)) < nextLook.Load() {
		return
	}
	mappings.Lock()
	defer mappings.Unlock()
	relieve(0)
	nextLook.Store(int64(time.Since(began) + lookInterval))
}

// makeRoom comes before visits at random, which can map so many bytes between two looks.
func makeRoom(bytes int64) {
	mappings.Lock()
	defer mappings.Unlock()
	relieve(bytes)
}

// relieve evicts if so many more bytes would crowd the process. The open windows go last.
func relieve(more int64) {
	if !crowded(more) {
		return
	}
	if len(mappings.windows) > 0 {
		evictAroundWindows()
		if !crowded(more) {
			return
		}
	}
	evictAll()
}

func crowded(more int64) bool {
	all, files := resident()
	mapped := files - mappings.baseline
	more = max(min(more, mappedBytes.Load()-mapped), 0)
	all, mapped = all+more, mapped+more
	if plan := Followed(); plan.Least > 0 {
		return plan.crowded(all, mapped)
	}
	limit := Budget()
	return limit > 0 && all > settledShare(limit) && mapped > pageShare(limit)
}

func watch(stop <-chan struct{}) {
	const idleInterval = 20 * watchInterval
	for {
		interval := idleInterval
		if mappedBytes.Load() > 0 {
			interval = watchInterval
			look()
		}
		select {
		case <-stop:
			return
		case <-time.After(interval):
		}
	}
}

// Evict gives back the pages of all mapped arrays. Their values stay in the files.
func Evict() {
	mappings.Lock()
	defer mappings.Unlock()
	evictAll()
}

func evictAll() {
	_, before := resident()
	for _, memory := range mappings.byStart {
		evict(memory)
	}
	_, mappings.baseline = resident() // shared memory counts as a file, and may have grown
	traffic.read.Add(max(before-mappings.baseline, 0))
}
