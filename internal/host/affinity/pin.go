package affinity

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"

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
	if err := pinThread(cores); err != nil {
		return err
	}
	return errors.Join(cmd.Start(), pinThread(before))
}

// pinThread pins the calling thread.
func pinThread(cores []int) error {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(core)
	}
	if err := unix.SchedSetaffinity(0, &set); err != nil {
		return fmt.Errorf("pinning to cores %s: %w", FormatList(cores), err)
	}
	return nil
}
