package scratch

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/units"
)

// leastBudget is what a process takes before it has read anything.
const leastBudget = 16 << 20

// Within is the Limit of a command whose --memory-budget is so many bytes, or 0 for what the machine or its cgroup has.
// A budget that nobody asked for bounds nothing where there is no disk, since the work may well fit.
func Within(given int64) (end func(), _ error) {
	if given > 0 && given < leastBudget {
		return nil, fault.Inputf("the program alone would need about %s, and --memory-budget is %s",
			units.Bytes(leastBudget), units.Bytes(given))
	}
	machine := machineMemory()
	if given > 0 && (machine == 0 || given < machine) {
		return Limit(given), nil
	}
	if _, err := Folder(); err != nil {
		machine = 0
	}
	return Limit(machine), nil
}

// Require refuses work of which more than the Budget cannot go to files.
func Require(what string, bytes int64) error {
	if limit := Budget(); limit > 0 && bytes > limit {
		return fault.Inputf("%s would need at least %s of memory even with features and edges on disk, and the budget is %s; "+
			"raise --memory-budget, or use a larger machine", what, units.Bytes(bytes), units.Bytes(limit))
	}
	return nil
}

// mostWithChild is the most that the process and a child of it have held together.
var mostWithChild atomic.Int64

// CountChild tells the Report of a child process that has just held so many bytes of its own.
func CountChild(bytes int64) {
	all, _ := resident()
	mostWithChild.Store(max(mostWithChild.Load(), all+bytes))
}

// Report returns lines that say what the Budget has taken of the disk, and whether it was passed. There may be none.
func Report() (lines string) {
	limit := Budget()
	if limit == 0 {
		return ""
	}
	if PeakBytes() > 0 {
		folder, _ := Folder() // it has taken files
		lines = fmt.Sprintf("for a memory budget of %s, up to %s lay in scratch files in %s\n",
			units.Bytes(limit), units.Bytes(PeakBytes()), folder)
	}
	if peak := max(peakResident(), mostWithChild.Load()); peak > limit {
		lines += fmt.Sprintf("warning: this took %s of memory, and the budget is %s: what cannot go to disk did not fit\n",
			units.Bytes(peak), units.Bytes(limit))
	}
	return lines
}

// HasRoom reports whether the process can hold so many bytes more beside all of its mapped arrays.
func HasRoom(bytes int64) bool {
	fits := func() bool { return unmapped()+mappedBytes.Load()+bytes <= settledShare(Budget()) }
	if Budget() == 0 || fits() {
		return true
	}
	debug.FreeOSMemory()
	return fits()
}

// PlanRest shares out what the process has left of its Budget, for work that has no room without files.
func PlanRest() Plan {
	const smallArrays = 32 // of those that stay in memory, so many fill the budget
	debug.FreeOSMemory()
	limit := Budget()
	return Plan{
		Bytes: limit - pageShare(limit),
		Least: max(limit/smallArrays, smallBytes),
		Pages: max((settledShare(limit)-unmapped())/4*3, pageShare(limit)),
	}
}

// unmapped returns the bytes that the process holds besides the pages of its mapped arrays.
func unmapped() int64 {
	mappings.Lock()
	defer mappings.Unlock()
	all, files := resident()
	if len(mappings.byStart) == 0 {
		return all
	}
	return all - files + mappings.baseline
}

// Do runs work under a plan. It returns the error of an Array that found no room, which
// must have been asked for on this goroutine. The arrays last as long as the Limit around it.
func (p Plan) Do(work func() error) (err error) {
	type noRoom struct{ error }
	defer Follow(p, func(err error) { panic(noRoom{err}) })()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case noRoom:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	return work()
}
