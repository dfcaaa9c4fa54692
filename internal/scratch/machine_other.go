//go:build !linux

package scratch

func machineMemory() int64 { return 0 }
func peakResident() int64  { return 0 }
