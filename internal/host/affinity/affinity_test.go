package affinity

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/fault"
)

const childVariable = "AFFINITY_TEST_CHILD"

// TestMain lets a child hold many threads until its input closes.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	var started sync.WaitGroup
	for range 8 {
		started.Add(1)
		go func() {
			runtime.LockOSThread()
			started.Done()
			select {}
		}()
	}
	started.Wait()
	fmt.Println(runtime.GOMAXPROCS(0))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestEveryThreadStaysOnItsCore(t *testing.T) {
	allowed, err := Allowed()
	require.NoError(t, err)
	last := allowed[len(allowed)-1:]
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), childVariable+"=1", "GOMAXPROCS=")
	input, err := child.StdinPipe()
	require.NoError(t, err)
	output, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, Start(child, last))
	defer func() { require.NoError(t, child.Wait()) }()
	defer input.Close()

	processors, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "1\n", processors)
	requireThreadsOn(t, child.Process.Pid, last)
	requireThreadsOn(t, os.Getpid(), allowed)
}

func requireThreadsOn(t *testing.T, process int, cores []int) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", process))
	require.NoError(t, err)
	require.Greater(t, len(threads), 1)
	for _, thread := range threads {
		id, err := strconv.Atoi(filepath.Base(thread))
		require.NoError(t, err)
		var set unix.CPUSet
		require.NoError(t, unix.SchedGetaffinity(id, &set))
		require.Equal(t, len(cores), set.Count())
		require.True(t, set.IsSet(cores[0]))
	}
}

func tree(files map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, content := range files {
		root[name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return root
}

// twoSockets has four cores of two threads on each socket. Even CPUs are on the
// first socket, and CPU i+8 is the sibling of CPU i.
func twoSockets(allowed string, extra map[string]string) Machine {
	root := tree(extra)
	for node, list := range []string{"0,2,4,6,8,10,12,14", "1,3,5,7,9,11,13,15", ""} {
		root[fmt.Sprintf("sys/devices/system/node/node%d/cpulist", node)] = &fstest.MapFile{Data: []byte(list)}
	}
	for id := range 16 {
		name := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", id)
		root[name] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", id%8, id%8+8)}
	}
	cpus, _ := ParseList(allowed)
	return Read(root, cpus)
}

func TestSharesFollowSocketsAndPhysicalCores(t *testing.T) {
	for _, c := range []struct {
		allowed, asked string
		want           []string
	}{
		{"0-15", "", []string{"0,2,4,6,8,10,12,14", "1,3,5,7,9,11,13,15"}},
		{"0-15", "", []string{"0,2,8,10", "4,6,12,14", "1,3,9,11", "5,7,13,15"}},
		{"0-15", "0-3,8", []string{"0", "2", "1", "3", "8"}},
		{"0-1,8", "", []string{"0,8", "1"}},
		{"0,8-9", "", []string{"0", "9", "8", "0", "9"}},
	} {
		machine := twoSockets(c.allowed, nil)
		cores, err := machine.Cores(c.asked)
		require.NoError(t, err)
		var got []string
		for _, share := range machine.pin(cores, len(c.want)) {
			got = append(got, FormatList(share))
		}
		require.Equal(t, c.want, got)
	}
}

func TestSharesUseEveryCoreOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		allowed := rapid.SliceOfNDistinct(rapid.IntRange(0, 15), 1, 16, rapid.ID).Draw(t, "allowed")
		machine := twoSockets(FormatList(allowed), nil)
		cores, err := machine.Cores("")
		require.NoError(t, err)
		shares := machine.pin(cores, rapid.IntRange(1, len(cores)).Draw(t, "workers"))
		require.ElementsMatch(t, allowed, slices.Concat(shares...))
		for _, share := range shares {
			require.NotEmpty(t, share)
		}
	})
}

func TestAQuotaLimitsThreadsAndPinsNobody(t *testing.T) {
	for _, c := range []struct {
		quota         float64
		allowed, list string
		cpus          []string
		threads       []int
	}{
		{3, "0-15", "", []string{"0-15", "0-15", "0-15"}, []int{1, 1, 1}},
		{5, "0-15", "", []string{"0-15", "0-15"}, []int{2, 3}},
		{0.5, "0-15", "", []string{"0-15", "0-15"}, []int{1, 1}},
		{2, "0-15", "4-7", []string{"4-7"}, []int{2}},
		{2, "0-15", "4-5", []string{"4", "5"}, []int{1, 1}},
		{4, "0-3", "", []string{"0,2", "1,3"}, []int{2, 2}}, // a cpuset of its own
	} {
		machine := twoSockets(c.allowed, nil)
		machine.Quota = c.quota
		cores, err := machine.Cores(c.list)
		require.NoError(t, err)
		cpus, threads := machine.Divide(cores, len(c.cpus))
		require.Equal(t, c.threads, threads)
		for worker, want := range c.cpus {
			require.Equal(t, want, FormatList(cpus[worker]))
		}
	}
}

func TestCgroupLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files   map[string]string
		threads int
		memory  int64
	}{
		"version 2, limited by a parent": {map[string]string{
			"proc/self/cgroup":             "0::/a/b",
			"sys/fs/cgroup/a/b/cpu.max":    "max 100000",
			"sys/fs/cgroup/a/cpu.max":      "250000 100000",
			"sys/fs/cgroup/a/b/memory.max": "max",
			"sys/fs/cgroup/a/memory.max":   "4096",
		}, 3, 4096},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup":                           "4:memory:/hidden\n3:cpu,cpuacct:/hidden",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us":         "50000",
			"sys/fs/cgroup/cpu/cpu.cfs_period_us":        "100000",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "8192",
		}, 1, 8192},
		"version 1, without limits": {map[string]string{
			"proc/self/cgroup":                           "4:memory:/\n3:cpu:/",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us":         "-1",
			"sys/fs/cgroup/cpu/cpu.cfs_period_us":        "100000",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
		}, 16, 1 << 20},
	} {
		c.files["proc/meminfo"] = "MemTotal:        1024 kB\nMemFree: 1 kB"
		machine := twoSockets("0-15", c.files)
		cores, err := machine.Cores("")
		require.NoError(t, err)
		require.Equal(t, c.threads, machine.Parallelism(cores), name)
		require.Equal(t, c.memory, machine.Memory, name)
	}
}

func TestBadCoresAreRefusedWithTheAllowedList(t *testing.T) {
	machine := Read(fstest.MapFS{}, []int{1, 2, 3, 6})
	for _, list := range []string{"0", "1-4", "3-1", "one", "1,", "-1", "0-99999999999"} {
		_, err := machine.Cores(list)
		require.True(t, fault.IsInput(err), list)
		require.ErrorContains(t, err, "the allowed cores are 1-3,6")
	}
}
