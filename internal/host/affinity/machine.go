// Package affinity finds the cores and memory that a process may use on Linux,
// shares the cores among workers and pins processes to them.
package affinity

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Machine is what the current process may use.
type Machine struct {
	// Quota is the cgroup's limit on CPU time, in cores; 0 when there is none.
	Quota float64
	// Memory is the smaller of the cgroup's limit and the machine's memory, in bytes.
	Memory int64

	cpus []cpu // the allowed ones, ascending
}

// cpu is one hardware thread.
type cpu struct {
	id      int
	node    int // its NUMA node
	core    int // the lowest id among the threads of its physical core
	sibling int // how many allowed threads of that core have a lower id
}

// Detect describes the machine as the current process sees it.
func Detect() (Machine, error) {
	allowed, err := Allowed()
	if err != nil {
		return Machine{}, err
	}
	return Read(os.DirFS("/"), allowed), nil
}

// Read describes the machine whose sys and proc folders lie in root. Where a
// container hides the topology, each allowed CPU counts as a core of one node.
func Read(root fs.FS, allowed []int) Machine {
	machine := Machine{Quota: cpuQuota(root), Memory: memoryLimit(root)}
	nodes := numaNodes(root)
	threads := map[int]int{}
	for _, id := range slices.Sorted(slices.Values(allowed)) {
		core := id
		name := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", id)
		if siblings, err := ParseList(readText(root, name)); err == nil {
			core = siblings[0]
		}
		machine.cpus = append(machine.cpus, cpu{id: id, node: nodes[id], core: core, sibling: threads[core]})
		threads[core]++
	}
	return machine
}

// numaNodes maps each CPU to its NUMA node.
func numaNodes(root fs.FS) map[int]int {
	nodes := map[int]int{}
	lists, _ := fs.Glob(root, "sys/devices/system/node/node*/cpulist") // fails only on a bad pattern
	for _, list := range lists {
		node, _ := strconv.Atoi(strings.TrimPrefix(path.Base(path.Dir(list)), "node"))
		ids, _ := ParseList(readText(root, list)) // a node of memory alone lists none
		for _, id := range ids {
			nodes[id] = node
		}
	}
	return nodes
}

// Cores returns the CPUs that a --cores list names, or for an empty list all
// that are allowed. Physical cores come before their sibling threads.
func (m Machine) Cores(list string) ([]int, error) {
	allowed := ids(m.cpus)
	if list == "" {
		return ids(m.preferred(allowed)), nil
	}
	cores, err := ParseList(list)
	if err != nil {
		return nil, fault.Inputf("--cores %q: %w; the allowed cores are %s", list, err, FormatList(allowed))
	}
	for _, id := range cores {
		if !slices.Contains(allowed, id) {
			return nil, fault.Inputf("--cores %s: this process may not use core %d; the allowed cores are %s",
				list, id, FormatList(allowed))
		}
	}
	return ids(m.preferred(cores)), nil
}

// Parallelism returns how many threads can keep busy on cores: one for each that the quota pays for.
func (m Machine) Parallelism(cores []int) int {
	if m.Quota == 0 {
		return len(cores)
	}
	return min(len(cores), int(math.Ceil(m.Quota)))
}

// Divide gives each worker the CPUs that it may run on, and its number of threads.
//
// A quota below the number of cores says that others use them too, and not which. Containers that each pinned their
// workers would all choose the same, so every worker may then run anywhere, and the threads keep to the quota.
func (m Machine) Divide(cores []int, workers int) (cpus [][]int, threads []int) {
	if m.Quota == 0 || m.Quota >= float64(len(cores)) {
		cpus = m.pin(cores, workers)
		for _, own := range cpus {
			threads = append(threads, len(own))
		}
		return cpus, threads
	}
	total := m.Parallelism(cores)
	for worker := range workers {
		threads = append(threads, max(1, (worker+1)*total/workers-worker*total/workers))
	}
	return slices.Repeat([][]int{slices.Sorted(slices.Values(cores))}, workers), threads
}

// pin divides cores, as Cores returned them, among workers. With cores to
// spare, a worker gets whole physical cores of one NUMA node as far as the
// numbers allow. With too few, the workers take them in turn.
func (m Machine) pin(cores []int, workers int) [][]int {
	cpus := m.preferred(cores)
	shares := make([][]int, workers)
	if workers >= len(cpus) {
		for worker := range shares {
			shares[worker] = []int{cpus[worker%len(cpus)].id}
		}
		return shares
	}
	slices.SortFunc(cpus, func(a, b cpu) int { return cmp.Or(a.node-b.node, a.core-b.core, a.id-b.id) })
	groups := physicalCores(cpus)
	if workers > len(groups) {
		groups = slices.Collect(slices.Chunk(cpus, 1))
	}
	for worker := range shares {
		share := groups[worker*len(groups)/workers : (worker+1)*len(groups)/workers]
		shares[worker] = slices.Sorted(slices.Values(ids(slices.Concat(share...))))
	}
	return shares
}

// preferred returns the CPUs among cores, first threads before their siblings.
func (m Machine) preferred(cores []int) []cpu {
	cpus := slices.DeleteFunc(slices.Clone(m.cpus), func(c cpu) bool { return !slices.Contains(cores, c.id) })
	slices.SortFunc(cpus, func(a, b cpu) int { return cmp.Or(a.sibling-b.sibling, a.node-b.node, a.id-b.id) })
	return cpus
}

// physicalCores groups adjacent threads of one core.
func physicalCores(cpus []cpu) [][]cpu {
	var groups [][]cpu
	for i, thread := range cpus {
		if i == 0 || thread.core != cpus[i-1].core {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], thread)
	}
	return groups
}

func ids(cpus []cpu) []int {
	list := make([]int, len(cpus))
	for i, thread := range cpus {
		list[i] = thread.id
	}
	return list
}

// readText returns a small kernel file's content, or "" when it is absent.
func readText(root fs.FS, name string) string {
	content, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(content))
}
