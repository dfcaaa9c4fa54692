// Package terminal prints the plan of a run as a short table.
package terminal

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/kerf-gnn/kerf/coordinator"
	"github.com/kerf-gnn/kerf/internal/units"
)

// Plan prints what a run would train, and the memory that each worker would take.
func Plan(w io.Writer, p *coordinator.Plan) error {
	t, c, graph := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), p.Config, p.Parts.Graph
	fmt.Fprintf(t, "%s: %s, %d edges; %d parts, %.1f%% of the edges cut; mode %s, recipe %s\n",
		graph.Name, graph.DescribeNodes(), graph.Edges, c.K, 100*p.Parts.CutFraction, c.Mode, c.Recipe)
	batches := "on the whole graph"
	if c.Fanout != nil {
		batches = fmt.Sprintf("in batches of %d with fan-out %s", c.Batch(), c.Values()["fanout"])
	}
	work := []string{fmt.Sprintf("up to %d epochs %s", c.Teacher.Epochs, batches), fmt.Sprintf("up to %d epochs %s", c.Student.Epochs, batches)}
	if c.TeacherRun != "" {
		work[0] = "taken from " + c.TeacherRun
	}
	for i, spec := range p.Models {
		fmt.Fprintf(t, "%s: %s %dx%d, %d parameters, %s\n", []string{"teacher", "student"}[i],
			spec.Architecture, spec.Layers, spec.Hidden, spec.Layout().Trainable, work[i])
	}
	for _, rival := range p.Rivals {
		fmt.Fprintf(t, "racing the teacher: %s\n", rival)
	}

	fmt.Fprintln(t, "\n\tnodes\thalo\tloading\ttraining\tevaluating\testimated peak memory")
	for _, seat := range p.Seats {
		peak := units.Bytes(seat.Host.Peak())
		if seat.Host.Device > 0 {
			peak += fmt.Sprintf(", and %s on %v", units.Bytes(seat.Host.Device), seat.GPU)
		}
		fmt.Fprintf(t, "%s\t%d\t%d\t%s\t%s\t%s\t%s\n", seat.Name, int(seat.Share.Nodes), int(seat.Share.Halo),
			units.Bytes(seat.Host.Loading), units.Bytes(seat.Host.Training), units.Bytes(seat.Host.Evaluating), peak)
	}
	fmt.Fprintf(t, "With the coordinator, about %s of the %s allowed: %s.\n",
		units.Bytes(p.OnMachine), units.Bytes(p.Allowed), coordinator.DescribeSeats(p.Seats))
	return t.Flush()
}
