// Command coordinator partitions a graph, trains a teacher on the parts,
// distils a student, and reads the results.
package main

import (
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/partition/metis"
	"github.com/kerf-gnn/kerf/worker"
)

func main() {
	worker.ServeIfLaunched()
	metis.ServeIfChild()

	command := trainCommand()
	command.Use = "coordinator"
	command.AddCommand(trainCommand(), schemaCommand(), partitionCommand(), resumeCommand(), sweepCommand(), reportCommand(), exportCommand())
	cli.Main(command)
}
