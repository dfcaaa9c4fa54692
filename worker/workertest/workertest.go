// Package workertest lets Kerf's own tests run workers with other engines.
package workertest

import "github.com/kerf-gnn/kerf/worker/internal/process"

// Engine computes one generation of a job.
type Engine = process.Engine

// Site is where an engine is built.
type Site = process.Site

// The hooks: worker.ServeIfLaunched for any builder of engines, and the usual builder.
var (
	ServeIfLaunched = process.Serve
	TrainOnCPU      = process.TrainOnCPU
)
