package cpu_test

import (
	"fmt"
	"testing"

	"github.com/kerf-gnn/kerf/internal/backend/backendtest"
	"github.com/kerf-gnn/kerf/internal/cpu"
	"github.com/kerf-gnn/kerf/internal/kernel"
)

func TestConformance(t *testing.T) {
	devices := map[string]backendtest.Device{}
	for _, kernels := range kernel.Sets() {
		for _, threads := range []int{1, 3} {
			devices[fmt.Sprintf("%s-%d", kernels.Name, threads)] = cpu.NewWith(kernels, threads)
		}
	}
	backendtest.Run(t, devices)
}
