package cpu_test

import (
	"fmt"
	"testing"

	"github.com/kerf-gnn/kerf/internal/backend/backendtest"
	"github.com/kerf-gnn/kerf/internal/cpu"
	"github.com/kerf-gnn/kerf/internal/kernel"
)

func TestConformance(t *testing.T) {
	for _, kernels := range kernel.Sets() {
		for _, threads := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s-%d", kernels.Name, threads), func(t *testing.T) {
				t.Parallel()
				backendtest.Run(t, cpu.NewWith(kernels, threads))
			})
		}
	}
}
