//go:build !linux

package predict

import (
	"bytes"
	"io"
	"runtime"

	"github.com/google/renameio/v2/maybe"
)

func writeAtomically(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return maybe.WriteFile(path, content.Bytes(), 0o666)
}

// peakMiB is all that Go's runtime has asked the system for. Here the kernels use no other memory.
func peakMiB() float64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.Sys) / (1 << 20)
}
