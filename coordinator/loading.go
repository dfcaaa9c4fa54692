package coordinator

import (
	"context"
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/scratch"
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
