package affinity

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxCPUs is the size of the kernel's CPU set in its C interface.
const maxCPUs = 1024

// ParseList reads a list such as "0-3,8" into ascending, distinct numbers.
func ParseList(list string) ([]int, error) {
	var cores []int
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if firstErr != nil || lastErr != nil || first > last || last >= maxCPUs {
			return nil, fmt.Errorf("%q is not a core number below %d or a range such as 0-3", item, maxCPUs)
		}
		for core := first; core <= last; core++ {
			cores = append(cores, core)
		}
	}
	slices.Sort(cores)
	return slices.Compact(cores), nil
}

// FormatList writes cores as ParseList reads them.
func FormatList(cores []int) string {
	cores = slices.Sorted(slices.Values(cores))
	var items []string
	for len(cores) > 0 {
		run := 1
		for run < len(cores) && cores[run] == cores[0]+run {
			run++
		}
		item := strconv.Itoa(cores[0])
		if run > 1 {
			item += "-" + strconv.Itoa(cores[run-1])
		}
		items, cores = append(items, item), cores[run:]
	}
	return strings.Join(items, ",")
}
