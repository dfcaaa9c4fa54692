package scratch

import (
	"os"

	"github.com/kerf-gnn/kerf/internal/host/affinity"
)

// machineMemory returns what the machine or its cgroup has.
func machineMemory() int64 { return affinity.Read(os.DirFS("/"), nil).Memory }

func peakResident() int64 {
	_, peak := affinity.Resident()
	return peak
}
