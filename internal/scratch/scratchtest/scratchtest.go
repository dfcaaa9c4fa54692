// Package scratchtest lets a test send small arrays to scratch files.
package scratchtest

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/kerf-gnn/kerf/internal/scratch"
)

// SpillAll sends every array of more than a mebibyte to a file until the test ends. No other test may run meanwhile.
func SpillAll(t testing.TB) {
	t.Cleanup(scratch.Limit(16 << 20))
	debug.SetMemoryLimit(math.MaxInt64) // or the collector would never rest
	ballast := make([]byte, 8<<20)      // more than the heap's share for arrays
	t.Cleanup(func() { clear(ballast[:1]) })
}
