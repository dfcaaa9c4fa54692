package affinity

import (
	"fmt"
	"os"
	"strings"
)

// Resident returns the memory that this process holds now and at its peak, in bytes.
func Resident() (now, peak int64) {
	status := readText(os.DirFS("/"), "proc/self/status")
	field := func(name string) (kibibytes int64) {
		_, value, _ := strings.Cut(status, name)
		_, _ = fmt.Sscan(value, &kibibytes) // 0 where /proc is hidden
		return kibibytes << 10
	}
	return field("VmRSS:"), field("VmHWM:")
}
