package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

// maxShownParts bounds the parts that are drawn; summary.json has them all.
const maxShownParts = 256

// column returns a series with a bar for each of things.
func column[T any](name string, tint colour, things []T, of func(T) float64) series {
	values := make([]float64, len(things))
	for i, thing := range things {
		values[i] = of(thing)
	}
	return series{Name: name, Colour: tint, points: heights(values...)}
}

func numbers(length int) []string {
	names := make([]string, length)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

func (r *Run) partSection() section {
	s := section{Title: "Parts", Text: "A part's halo is the " + r.nodes() + " of other parts that send it messages, along its cut edges."}
	parts := r.Summary.Parts
	if len(parts) < 2 {
		return s
	}
	s.Text = fmt.Sprintf("The cut took %s, and crosses %s of the edges. ", units.Duration(r.Summary.Partition.Seconds),
		units.Percent(r.Summary.Partition.CutFraction)) + s.Text
	if dropped := r.Summary.Partition.DroppedEdges; dropped > 0 {
		s.Text += " In this mode, " + count(dropped) + " cut edges are dropped."
	}
	if len(parts) > maxShownParts {
		s.Text += fmt.Sprintf(" These are the first %d of %s parts.", maxShownParts, count(len(parts)))
		parts = parts[:maxShownParts]
	}
	byPart := func(title string, kind chartKind, columns ...series) chart {
		return chart{Title: title, Span: third, kind: kind, xLabel: "part", xNames: numbers(len(parts)), Series: columns}
	}
	by := r.yardstick()
	scores := []series{
		column("teacher", blue, parts, func(p runfolder.Part) float64 { return barHeight(by, teacherOn(p)) }),
		column("student", orange, parts, func(p runfolder.Part) float64 { return barHeight(by, studentOn(p)) }),
	}
	s.Charts = []chart{
		byPart("Own "+r.nodes()+" and halo", stackedBars,
			column("own", green, parts, func(p runfolder.Part) float64 { return float64(p.Nodes) }),
			column("halo", grey, parts, func(p runfolder.Part) float64 { return float64(p.Halo) })),
		byPart("Cut edges", bars, column("", green, parts, func(p runfolder.Part) float64 { return float64(p.CutEdges) })),
	}
	if slices.ContainsFunc(parts, func(p runfolder.Part) bool { return teacherOn(p) != nil }) {
		s.Charts = append(s.Charts, byPart(by.Axis("Test "+by.Title), bars, scores[:len(r.roles())]...))
	}
	s.Tables = []table{partTable(parts, by, r.nodes())}
	return s
}

func teacherOn(p runfolder.Part) *float64 { return cmp.Or(p.TeacherScore, p.TeacherAccuracy) }
func studentOn(p runfolder.Part) *float64 { return cmp.Or(p.StudentScore, p.StudentAccuracy) }

func partTable(parts []runfolder.Part, by metric.Metric, nodes string) table {
	flagged := slices.ContainsFunc(parts, func(p runfolder.Part) bool { return p.Flag != "" })
	t := table{
		Caption: "Each part in figures", Folded: !flagged || len(parts) > foldedRows,
		Header: []string{"part", nodes, "halo", "cut edges", "training", "validation", "test", "teacher", "student", ""},
	}
	for index, p := range parts {
		t.add(strconv.Itoa(index), count(p.Nodes), count(p.Halo), count(p.CutEdges), count(p.TrainNodes), count(p.ValNodes),
			count(p.TestNodes), optional(by, teacherOn(p)), optional(by, studentOn(p)), p.Flag)
	}
	return t
}

func (r *Run) bottleneck() string {
	if r.Summary.Bottleneck == nil {
		return ""
	}
	return r.Summary.Bottleneck.Sentence
}

func (r *Run) workerSection() section {
	s := section{Title: "Workers"}
	workers := r.Summary.Workers
	if len(workers) == 0 {
		return s
	}
	if slowest := r.Summary.SlowestWorker; slowest != nil && *slowest < len(workers) {
		s.Text = fmt.Sprintf("The others waited for %s, which computed longest. ", workers[*slowest].Name)
	}
	s.Text += r.bottleneck()
	sent := func(w runfolder.Worker) float64 { return float64(w.SentBytes) / (1 << 20) }
	byWorker := func(title string, columns ...series) chart {
		return chart{Title: title, Span: third, kind: stackedBars, xLabel: "worker", xNames: numbers(len(workers)), Series: columns}
	}
	s.Charts = []chart{
		byWorker("Time (s)",
			column("compute", green, workers, func(w runfolder.Worker) float64 { return w.ComputeSeconds }),
			column("wait", grey, workers, func(w runfolder.Worker) float64 { return w.WaitSeconds })),
		byWorker("Traffic sent (MiB)", column("", green, workers, sent)),
		byWorker("Peak memory (MiB)", column("", green, workers, func(w runfolder.Worker) float64 { return w.PeakRSSMiB })),
	}
	s.Tables = []table{r.workerTable()}
	return s
}

func (r *Run) workerTable() table {
	workers := r.Summary.Workers
	t := table{
		Caption: "Processes", Folded: len(workers) > foldedRows,
		Header: []string{"", "cores", "parts", "peak memory", "estimate", "compute", "wait", "sent"},
	}
	onGPUs := slices.ContainsFunc(workers, func(w runfolder.Worker) bool { return w.GPU != "" })
	if onGPUs {
		t.Header = append(t.Header, "card", "peak device memory", "estimate")
	}
	for _, w := range workers {
		t.add([]string{
			w.Name, affinity.FormatList(w.Cores), count(len(w.Parts)), units.Mebibytes(w.PeakRSSMiB), unlessZero(units.Mebibytes, w.EstimatedMiB),
			units.Duration(w.ComputeSeconds), units.Duration(w.WaitSeconds), units.Bytes(w.SentBytes),
			w.GPU, unlessZero(units.Mebibytes, w.PeakDeviceMiB), unlessZero(units.Mebibytes, w.EstimatedDeviceMiB),
		}[:len(t.Header)]...)
	}
	t.add(runfolder.CoordinatorProcess, "", "", units.Mebibytes(r.Summary.Coordinator.PeakRSSMiB))
	return t
}
