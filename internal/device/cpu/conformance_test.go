package cpu_test

import (
	"fmt"
	"testing"

	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/device/devicetest"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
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
