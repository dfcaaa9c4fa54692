package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/units"
)

// WriteText writes the main tables of a run's report for a terminal.
func WriteText(w io.Writer, folder Folder, s *Summary) error {
	const fewClasses = 10
	r := &Run{Summary: s}
	tables, notes := append([]table{r.scoreTable()}, r.baselineTables()...), append(r.baselineNotes(), s.Notes...)
	if s.Teacher.Test.Nodes > 0 && s.Graph.Classes > 0 {
		// Where accuracy is not the measure, it matters how much of each class is found.
		if task.Of(s.Task).Traits().Supervised && s.Metric != "accuracy" && s.Graph.Classes <= fewClasses {
			tables = append(tables, r.recallTable("%.40q"))
		}
	}
	lead := fmt.Sprintf("%s: %s, %d edges; %d parts, %s of the edges cut; mode %s",
		s.Graph.Name, s.Graph.DescribeNodes(strconv.Itoa), s.Graph.Edges, s.Partition.K, units.Percent(s.Partition.CutFraction), s.Mode)
	err := writeText(w, lead, append(tables, r.workerTable()), notes, s.Warnings)
	if err == nil {
		_, err = fmt.Fprintf(w, "Done in %s: %s\n", units.Duration(s.WallSeconds), folder)
	}
	return err
}

// WriteSweepText does the same for a sweep.
func WriteSweepText(w io.Writer, rows []SweepRow) error {
	s := sweep(rows)
	speed, verdicts := s.speedTable()
	by := s.yardstick()
	lead := by.Axis("Test "+by.Title) + "; mean ± standard deviation over seeds."
	return writeText(w, lead, slices.Concat(s.accuracyTables(), speed), verdicts, s.warnings())
}

func writeText(w io.Writer, lead string, tables []table, notes, warnings []string) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(aligned, lead, "\n\n")
	for _, t := range tables {
		fmt.Fprintf(aligned, "%s\n%s\n", t.Caption, strings.Join(t.Header, "\t"))
		for _, row := range t.Rows {
			texts := make([]string, len(row))
			for i, shown := range row {
				texts[i] = shown.Text
			}
			fmt.Fprintln(aligned, strings.Join(texts, "\t"))
		}
		fmt.Fprintln(aligned)
	}
	for _, note := range notes {
		fmt.Fprintln(aligned, note)
	}
	for _, warning := range warnings {
		fmt.Fprintln(aligned, "warning:", warning)
	}
	return aligned.Flush()
}
