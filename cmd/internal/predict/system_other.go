//go:build !linux

package predict

import "runtime"

// peakMiB is all that Go's runtime has asked the system for. Here the kernels use no other memory.
func peakMiB() float64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.Sys) / (1 << 20)
}
