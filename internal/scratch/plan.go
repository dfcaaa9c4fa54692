package scratch

import (
	"cmp"
	"iter"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// Plan is how a process that knows its work ahead meets its budget. What goes to a file, and where windows
// end, then never depends on the moment, so sums keep their order. The zero value keeps everything in memory.
type Plan struct {
	Bytes int64 // that the process may hold
	Least int64 // an Array of at least so many bytes lies in a file
	Pages int64 // bytes of those files that may be mapped at once
	// Huge has them read, written and mapped 2 MiB at a time, where the file system can.
	// That spares most of the kernel's time, but each thread then maps more between two looks.
	Huge bool
}

// Spills reports whether an Array of so many bytes lies in a file.
func (p Plan) Spills(bytes int64) bool { return p.Least > 0 && bytes >= p.Least }

// Window returns how many bytes of the files may be visited at random. The rest is for those that are read in order.
func (p Plan) Window() int64 { return p.Pages / 4 * 3 }

// crowded reports whether the mapped pages must go. They yield to the heap if that is larger than planned.
func (p Plan) crowded(all, mapped int64) bool {
	return mapped > p.Pages || p.Bytes > 0 && all > p.Bytes && mapped > p.Pages/8
}

type followedPlan struct {
	Plan
	fail func(error)
}

var followed atomic.Pointer[followedPlan]

// Follow is a Limit under a plan. Loops of arithmetic have no way to return an error,
// so an Array that finds no room calls fail, which must not return.
func Follow(plan Plan, fail func(error)) (end func()) {
	if plan.Least == 0 {
		return func() {}
	}
	endLimit := Limit(0)
	if plan.Bytes > 0 {
		_, files := resident()
		debug.SetMemoryLimit(min(max(plan.Bytes-plan.Pages-files, plan.Bytes/8), debug.SetMemoryLimit(-1)))
	}
	followed.Store(&followedPlan{plan, fail})
	return func() {
		followed.Store(nil)
		endLimit()
	}
}

// Followed returns the process's plan.
func Followed() Plan {
	if current := followed.Load(); current != nil {
		return current.Plan
	}
	return Plan{}
}

// Array is make([]T, count), in a file if the plan says so.
func Array[T Number](count int) []T {
	plan := Followed()
	return planned[T](count, plan.Spills(sizeOf[T](count)), plan.Huge)
}

// Scattered is Array for one of which a few rows at a time are read, at random and without Windows.
func Scattered[T Number](count int) []T {
	return planned[T](count, Followed().Spills(sizeOf[T](count)), false)
}

// Beside is make([]T, count), in a file if there is a plan and another array is in one.
func Beside[T, U Number](other []U, count int) []T {
	plan := Followed()
	return planned[T](count, plan.Least > 0 && InFile(other), plan.Huge)
}

func planned[T Number](count int, inFile, huge bool) []T {
	if !inFile {
		return pages.Make[T](count)
	}
	const spare = 64 // a kernel may load a whole vector at the end
	values, err := Map[T](count + spare)
	if err != nil {
		followed.Load().fail(err)
	}
	if memory := pages.Bytes(values); huge && len(memory) >= pages.Huge {
		pages.Advise(memory)
	}
	return values[:count:count]
}

// Windows cuts the rows of a matrix into ranges, of which so many fit the Window together, and gives back each one's
// pages after its turn. A loop that would visit all rows at random makes one pass for each range instead, which reads
// the file from start to end. There is only one range unless values is InFile.
func Windows[T Number](values []T, rows, together int) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		if len(values) == 0 || !InFile(values) {
			yield(0, rows)
			return
		}
		width := len(values) / rows
		count := min((sizeOf[T](len(values))-1)/max(Window()/int64(together), 1)+1, int64(rows))
		for i := range count {
			first, end := int(i*int64(rows)/count), int((i+1)*int64(rows)/count)
			stretch := pages.Bytes(values[first*width : end*width])
			makeRoom(int64(len(stretch)))
			closeWindow := openWindow(stretch)
			more := yield(first, end)
			closeWindow()
			if !more {
				return
			}
			if count > 1 {
				evictRange(stretch)
			}
		}
	}
}

// openWindow keeps a stretch mapped while the arrays that are read in order come and go.
func openWindow(stretch []byte) (end func()) {
	mappings.Lock()
	defer mappings.Unlock()
	mappings.windows = append(mappings.windows, stretch)
	slices.SortFunc(mappings.windows, func(a, b []byte) int { return cmp.Compare(address(&a[0]), address(&b[0])) })
	return func() {
		mappings.Lock()
		defer mappings.Unlock()
		same := func(open []byte) bool { return &open[0] == &stretch[0] && len(open) == len(stretch) }
		at := slices.IndexFunc(mappings.windows, same)
		mappings.windows = slices.Delete(mappings.windows, at, at+1)
	}
}

// evictAroundWindows gives back the pages of all mapped arrays but for the open windows.
func evictAroundWindows() {
	defer countReading()()
	for start, memory := range mappings.byStart {
		next := 0
		for _, window := range mappings.windows {
			if offset := address(&window[0]) - address(start); offset < uintptr(len(memory)) {
				first, end := int(offset)/pageSize*pageSize, (int(offset)+len(window)+pageSize-1)/pageSize*pageSize
				evict(memory[next:max(first, next)])
				next = max(next, min(end, len(memory)))
			}
		}
		evict(memory[next:])
	}
}

// countReading adds to the Traffic the pages that are given back until done is called.
func countReading() (done func()) {
	_, before := resident()
	return func() {
		_, after := resident()
		traffic.read.Add(max(before-after, 0))
	}
}

// evictRange gives back the pages that hold a stretch of a mapped array.
func evictRange(stretch []byte) {
	mappings.Lock()
	defer mappings.Unlock()
	memory := mappingAt(unsafe.SliceData(stretch))
	start := int(address(unsafe.SliceData(stretch)) - address(&memory[0]))
	defer countReading()()
	evict(memory[start-start%pageSize : start+len(stretch)])
}

// Traffic is what a disk would have to move if the system cached none of the files, in bytes.
type Traffic struct {
	Read    int64 // all pages that were mapped and given back
	Written int64
}

var traffic struct{ read, written atomic.Int64 }

// TrafficSoFar returns the process's.
func TrafficSoFar() Traffic { return Traffic{traffic.read.Load(), traffic.written.Load()} }

// Wrote adds values to the Traffic if they are InFile.
func Wrote[T Number](values []T) {
	if InFile(values) {
		traffic.written.Add(sizeOf[T](len(values)))
	}
}
