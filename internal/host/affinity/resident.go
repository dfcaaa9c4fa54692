package affinity

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Resident returns the memory that this process holds now and at its peak, in bytes.
func Resident() (now, peak int64) {
	status := readStatus("self")
	return status.bytes("VmRSS:"), status.bytes("VmHWM:")
}

// ResidentFiles returns how much of that memory is mapped files, such as the binary.
func ResidentFiles() int64 { return readStatus("self").bytes("RssFile:") }

// ResidentOf returns the memory that another process holds now, or 0 if there is none.
func ResidentOf(pid int) int64 { return readStatus(strconv.Itoa(pid)).bytes("VmRSS:") }

type status string

func readStatus(process string) status {
	return status(readText(os.DirFS("/"), "proc/"+process+"/status"))
}

func (s status) bytes(field string) int64 {
	var kibibytes int64
	_, value, _ := strings.Cut(string(s), field)
	_, _ = fmt.Sscan(value, &kibibytes) // 0 where /proc is hidden
	return kibibytes << 10
}
