package terminal

import (
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/coordinator"
	"github.com/kerf-gnn/kerf/internal/units"
)

// Plan prints what a run would train, and the memory that each worker would take.
func Plan(w io.Writer, p *coordinator.Plan) error {
	t, c, graph := newTable(w), p.Config, p.Parts.Graph
	fmt.Fprintf(t, "%s: %d nodes, %d edges; %d parts, %.1f%% of the edges cut; mode %s, recipe %s\n",
		graph.Name, graph.Nodes, graph.Edges, c.K, 100*p.Parts.CutFraction, c.Mode, c.Recipe)
	batches := "on the whole graph"
	if c.Fanout != nil {
		batches = fmt.Sprintf("in batches of %d with fan-out %s", c.Batch(), c.Values()["fanout"])
	}
	for i, spec := range p.Models {
		fmt.Fprintf(t, "%s: %s %dx%d, %d parameters, up to %d epochs %s\n", []string{"teacher", "student"}[i],
			spec.Architecture, spec.Layers, spec.Hidden, spec.Layout().Trainable, []int{c.Teacher.Epochs, c.Student.Epochs}[i], batches)
	}

	size := func(bytes int64) string { return units.Mebibytes(float64(bytes) / (1 << 20)) }
	t.row()
	t.row("", "nodes", "halo", "loading", "training", "evaluating", "estimated peak memory")
	for _, seat := range p.Seats {
		peak := size(seat.Host.Peak())
		if seat.Device > 0 {
			peak += fmt.Sprintf(", and %s on %v", size(seat.Device), seat.GPU)
		}
		t.row(seat.Name, int(seat.Share.Nodes), int(seat.Share.Halo), size(seat.Host.Loading), size(seat.Host.Training), size(seat.Host.Evaluating), peak)
	}
	fmt.Fprintf(t, "With the coordinator, about %s of this machine's %s.\n", size(p.OnMachine), size(p.Allowed))
	return t.Flush()
}
