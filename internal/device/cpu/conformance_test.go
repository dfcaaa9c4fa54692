package cpu_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/device/devicetest"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

func TestConformance(t *testing.T) {
	devices := map[string]devicetest.Device{}
	for _, kernels := range kernel.Sets() {
		for _, threads := range []int{1, 3} {
			devices[fmt.Sprintf("%s-%d", kernels.Name, threads)] = cpu.NewWith(kernels, threads)
		}
	}
	devicetest.Run(t, devices)
}

func TestConformanceWithMatricesInFiles(t *testing.T) {
	defer scratch.Follow(scratch.Plan{Least: 8 << 10, Pages: 48 << 10}, func(err error) { panic(err) })()
	before := scratch.TrafficSoFar()
	devicetest.Run(t, map[string]devicetest.Device{"files": trimming{cpu.New(2)}})
	require.Greater(t, scratch.TrafficSoFar().Written, before.Written)
}

// trimming closes its files after each trial.
type trimming struct{ *cpu.Device }

func (d trimming) InUse() int {
	d.Trim()
	return d.Device.InUse()
}
