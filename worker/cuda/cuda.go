//go:build kerfcuda

// Package cuda is the worker on an NVIDIA GPU. A program that links it cannot start without the driver.
package cuda

import (
	"github.com/kerf-gnn/kerf/internal/device/cuda"
	"github.com/kerf-gnn/kerf/worker/internal/process"
)

// ServeIfLaunched is worker.ServeIfLaunched on the card that the launcher names.
func ServeIfLaunched() {
	process.ServeOnGPU(func(index int) (process.GPU, error) { return cuda.Open(index) })
}
