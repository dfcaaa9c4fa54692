package affinity

import (
	"fmt"
	"os"
	"strings"
)

// Resident returns the memory that this process holds now and at its peak, in bytes.
func Resident() (now, peak int64) {
	status := readStatus()
	return status.bytes("VmRSS:"), status.bytes("VmHWM:")
}

// ResidentFiles returns how much of that memory is mapped files, such as the binary.
func ResidentFiles() int64 { return readStatus().bytes("RssFile:") }

type status string

func readStatus() status { return status(readText(os.DirFS("/"), "proc/self/status")) }

func (s status) bytes(field string) int64 {
	var kibibytes int64
	_, value, _ := strings.Cut(string(s), field)
	_, _ = fmt.Sscan(value, &kibibytes) // 0 where /proc is hidden
	return kibibytes << 10
}
