package coordinator

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime/debug"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
)

// WithinBudget runs work that loads a graph, which may then lie in scratch files. Nothing of the graph may outlive it.
func WithinBudget(c *config.Config, notes io.Writer, work func() error) error {
	end, err := scratch.Within(c.MemoryBudget)
	if err != nil {
		return err
	}
	defer end()
	if err := work(); err != nil {
		return err
	}
	fmt.Fprint(notes, scratch.Report())
	return nil
}

func (r *run) prepareWithinBudget(ctx context.Context) error {
	return WithinBudget(r.config, r.notes, func() error { return r.prepareData(ctx) })
}

// lendWithinBudget runs work on the whole graph's edges while the workers have no job. It
// tells g how much memory is spare, and has its edges go to scratch files if they would take much of that.
func (r *run) lendWithinBudget(g *task.Graph, work func() error) error {
	const (
		idleWorker = 20 << 20
		leastPages = 16 << 20
		leastFile  = 1 << 20
	)
	allowed := r.placement.Memory - idleWorker*int64(len(r.placement.Cores))
	g.SpareBytes = allowed - launch.BinaryBytes - r.ownMemory(r.config)
	var plan scratch.Plan
	if r.config.MemoryBudget > 0 { // it holds the collector, even without files
		plan = scratch.Plan{Bytes: allowed, Least: math.MaxInt64}
	}
	rows, edges := r.parts.GlobalEdgeBytes()
	g.EdgeBytes = rows + edges
	if _, err := scratch.Folder(); err == nil && edges > max(g.SpareBytes/4, 2*leastPages) {
		plan = scratch.Plan{Bytes: allowed, Least: leastFile, Pages: max(g.SpareBytes/16, leastPages)}
		g.EdgeBytes = rows + plan.Pages
	}
	defer debug.FreeOSMemory()
	return plan.Do(work)
}
