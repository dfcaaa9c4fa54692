package affinity

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// Allowed returns the CPUs on which the calling thread may run, ascending.
func Allowed() ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, fmt.Errorf("reading the allowed cores: %w", err)
	}
	var cores []int
	for core := range maxCPUs {
		if set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores, nil
}

// Start starts cmd on cores. A child inherits the CPU set of the thread that
// forks it, so every thread it ever has is pinned, and a Go child sizes its
// scheduler to match.
func Start(cmd *exec.Cmd, cores []int) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before, err := Allowed()
	if err != nil {
		return err
	}
	if err := pinThread(0, cores); err != nil {
		return err
	}
	return errors.Join(cmd.Start(), pinThread(0, before))
}

// Pin moves every thread of the current process to cores and sizes Go's
// scheduler to match.
func Pin(cores []int) error {
	// A thread not yet pinned may start another, so go round until none is new.
	pinned := map[int]bool{}
	for known := -1; known < len(pinned); {
		known = len(pinned)
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return fmt.Errorf("listing threads: %w", err)
		}
		for _, thread := range threads {
			id, err := strconv.Atoi(thread.Name())
			if err != nil {
				return fmt.Errorf("listing threads: %w", err)
			}
			if err := pinThread(id, cores); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
			pinned[id] = true
		}
	}
	runtime.GOMAXPROCS(len(cores))
	return nil
}

// pinThread pins one thread; 0 is the calling one.
func pinThread(id int, cores []int) error {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(core)
	}
	if err := unix.SchedSetaffinity(id, &set); err != nil {
		return fmt.Errorf("pinning to cores %s: %w", FormatList(cores), err)
	}
	return nil
}
