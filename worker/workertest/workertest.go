// Package workertest lets Kerf's own tests run workers with other engines.
package workertest

import "github.com/kerf-gnn/kerf/worker/internal/process"

// The types of a worker's engine.
type (
	Engine = process.Engine
	Site   = process.Site
)

// ServeIfLaunched is worker.ServeIfLaunched for another builder of engines than TrainOnCPU.
var ServeIfLaunched, TrainOnCPU = process.Serve, process.TrainOnCPU
