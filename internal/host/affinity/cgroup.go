package affinity

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

const cgroupMount = "sys/fs/cgroup"

// cgroupFolders returns the folders whose limits on a controller bind this
// process: its own cgroup's and every ancestor's, in version 1 or 2. A container
// may show only the top one.
func cgroupFolders(root fs.FS, controller string) []string {
	var folders []string
	for line := range strings.SplitSeq(readText(root, "proc/self/cgroup"), "\n") {
		fields := strings.SplitN(line, ":", 3) // hierarchy, controllers, path
		if len(fields) != 3 {
			continue
		}
		mount := cgroupMount
		if fields[1] != "" {
			if !slices.Contains(strings.Split(fields[1], ","), controller) {
				continue
			}
			mount = path.Join(mount, controller)
		}
		for group := path.Clean("/" + fields[2]); group != "/"; group = path.Dir(group) {
			folders = append(folders, path.Join(mount, group))
		}
		folders = append(folders, mount)
	}
	return folders
}

// cpuQuota returns the tightest quota in cores, or 0.
func cpuQuota(root fs.FS) float64 {
	var tightest float64
	for _, folder := range cgroupFolders(root, "cpu") {
		limit := readText(root, folder+"/cpu.max")
		if limit == "" {
			limit = readText(root, folder+"/cpu.cfs_quota_us") + " " + readText(root, folder+"/cpu.cfs_period_us")
		}
		var quota, period float64 // no limit reads "max" or -1
		if _, err := fmt.Sscan(limit, &quota, &period); err != nil || quota <= 0 || period <= 0 {
			continue
		}
		if tightest == 0 || quota/period < tightest {
			tightest = quota / period
		}
	}
	return tightest
}

// memoryLimit returns the tightest limit in bytes, the machine's memory included.
func memoryLimit(root fs.FS) int64 {
	tightest := int64(math.MaxInt64)
	var kibibytes int64
	if _, err := fmt.Sscanf(readText(root, "proc/meminfo"), "MemTotal: %d kB", &kibibytes); err == nil {
		tightest = kibibytes << 10
	}
	for _, folder := range cgroupFolders(root, "memory") {
		for _, name := range []string{"memory.max", "memory.limit_in_bytes"} {
			if limit, err := strconv.ParseInt(readText(root, path.Join(folder, name)), 10, 64); err == nil {
				tightest = min(tightest, limit)
			}
		}
	}
	return tightest
}
