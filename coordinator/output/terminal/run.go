// Package terminal prints the plan or the results of a run as short tables.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/units"
)

// table aligns the cells of consecutive rows.
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer) table { return table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = fmt.Sprint(cell)
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

// Run prints a run's models, its workers, its notes and its warnings.
func Run(w io.Writer, folder runfolder.Folder, s *runfolder.Summary) error {
	t := newTable(w)
	fmt.Fprintf(t, "%s: %d nodes, %d edges; %d parts, %.1f%% of the edges cut; mode %s\n\n",
		s.Graph.Name, s.Graph.Nodes, s.Graph.Edges, s.Partition.K, 100*s.Partition.CutFraction, s.Mode)

	t.models(s)
	if s.Teacher.Test.Nodes > 0 {
		fmt.Fprintf(t, "Always answering with the commonest class scores %s.\n", units.Percent(s.MajorityBaseline))
		t.recall(s)
	}

	t.row()
	t.row("", "cores", "parts", "peak memory", "estimate", "compute", "wait", "sent")
	for _, worker := range s.Workers {
		estimate := "-"
		if worker.EstimatedMiB > 0 {
			estimate = units.Mebibytes(worker.EstimatedMiB)
		}
		t.row(worker.Name, affinity.FormatList(worker.Cores), len(worker.Parts), units.Mebibytes(worker.PeakRSSMiB), estimate,
			units.Duration(worker.ComputeSeconds), units.Duration(worker.WaitSeconds), units.Bytes(worker.SentBytes))
	}
	t.row("coordinator", "", "", units.Mebibytes(s.Coordinator.PeakRSSMiB))
	t.row()
	for _, note := range s.Notes {
		t.row(note)
	}
	for _, warning := range s.Warnings {
		t.row("warning: " + warning)
	}
	fmt.Fprintf(t, "Done in %s: %s\n", units.Duration(s.WallSeconds), folder)
	return t.Flush()
}

func (t table) models(s *runfolder.Summary) {
	columns, header := task.Of(s.Task).Columns, []any{"", "model", "parameters"}
	for _, column := range columns(s, s.Teacher) {
		header = append(header, column.Name)
	}
	t.row(append(header, "best epoch", "epoch time")...)
	model := func(role runfolder.Phase, m *runfolder.Model) {
		cells := []any{role, shape(m), m.Parameters}
		for _, column := range columns(s, m) {
			cells = append(cells, cmp.Or(column.Text, "-"))
		}
		t.row(append(cells, m.BestEpoch, units.Duration(m.EpochSeconds))...)
	}
	model(runfolder.Teacher, s.Teacher)
	if s.Student != nil {
		model(runfolder.Student, s.Student)
	}
}

// recall shows how much of each class is found, where accuracy is not the measure and the classes are few.
func (t table) recall(s *runfolder.Summary) {
	const fewClasses = 10
	if s.Metric == "accuracy" || !task.Of(s.Task).Traits().Supervised || s.Graph.Classes > fewClasses {
		return
	}
	cell := func(m *runfolder.Model, class int) string {
		if m == nil || class >= len(m.Test.Confusion) || slices.Max(m.Test.Confusion[class]) == 0 {
			return "-"
		}
		return units.Percent(m.Test.Recall[class])
	}
	t.row()
	t.row("test recall", "teacher", "student")
	for class, name := range s.Graph.ClassNames {
		t.row(fmt.Sprintf("%.40q", name), cell(s.Teacher, class), cell(s.Student, class))
	}
}

func shape(m *runfolder.Model) string {
	return fmt.Sprintf("%s %dx%d", m.Architecture, m.Layers, m.Hidden)
}
