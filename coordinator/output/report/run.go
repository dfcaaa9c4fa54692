package report

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/units"
)

type (
	// Folder is the path of a run, with methods that name and read its files.
	Folder = runfolder.Folder
	// Summary is a run's summary.json.
	Summary = runfolder.Summary
	// Epoch is a line of its metrics.jsonl.
	Epoch = runfolder.Epoch
	// MemorySample is a line of its memory.jsonl.
	MemorySample = runfolder.MemorySample
	// SweepRow is one run of a sweep.
	SweepRow = runfolder.SweepRow
)

// Run is what a report shows of one run.
type Run struct {
	Name    string
	Summary *Summary
	Epochs  []Epoch
	Memory  []MemorySample

	amounts []amounts
	ranking score.Ranking
}

// NewRun reads a folder's logs. The summary is passed in because a run writes
// it last, after its report.
func NewRun(folder Folder, summary *Summary) (*Run, error) {
	epochs, epochsErr := folder.Metrics().Read()
	memory, memoryErr := folder.Memory().Read()
	path, pathErr := filepath.Abs(string(folder))
	if err := errors.Join(epochsErr, memoryErr, pathErr); err != nil {
		return nil, err
	}
	return &Run{
		Name: filepath.Base(path), Summary: summary, Epochs: epochs, Memory: memory,
		amounts: readAmounts(folder, summary), ranking: readRanking(folder, summary),
	}, nil
}

// Write writes the report of one or more runs. Several are first compared.
func Write(w io.Writer, runs ...*Run) error {
	var p page
	if len(runs) > 1 {
		p.Articles = append(p.Articles, comparison(runs))
	}
	for _, run := range runs {
		p.Articles = append(p.Articles, run.article())
	}
	p.Title = p.Articles[0].Title
	return p.write(w)
}

// role is the teacher or the student of a run.
type role struct {
	*runfolder.Model
	phase  runfolder.Phase
	colour colour
}

func (r *Run) roles() []role {
	roles := []role{{r.Summary.Teacher, runfolder.Teacher, blue}}
	if r.Summary.Student != nil {
		roles = append(roles, role{r.Summary.Student, runfolder.Student, orange})
	}
	return roles
}

func (r role) name() string { return string(r.phase) }

func (r *Run) columns(m role) []task.Column {
	return task.For(r.Summary.Task, r.Summary.Graph.LabelType).Columns(r.Summary, m.Model)
}

func describeModel(m *runfolder.Model) string {
	return fmt.Sprintf("%s %d×%d", strings.ToUpper(m.Architecture), m.Layers, m.Hidden)
}

// metric chose the run's epochs, and yardstick sets its parts and models side by side.
func (r *Run) metric() metric.Metric    { return metric.Of(r.Summary.Metric) }
func (r *Run) yardstick() metric.Metric { return metric.Of(r.Summary.Yardstick()) }

// testScore returns a model's by the yardstick, or nil.
func (r *Run) testScore(m *runfolder.Model) *float64 {
	if r.Summary.Graph.LabelType == graph.ClassLabel && m.Test.Nodes > 0 {
		return &m.TestAccuracy
	}
	return m.Test.By(r.Summary.Metric)
}

func (r *Run) article() article {
	s, g := r.Summary, r.Summary.Graph
	name := g.Name
	if g.Synthetic {
		name += " (synthetic)"
	}
	var batches string
	if s.Fanout != nil {
		batches = fmt.Sprintf(" Batches of %s were sampled with fan-out %v.", count(s.BatchSize), s.Fanout)
	}
	isAboutWorkers := func(note string) bool { return note == r.bottleneck() }
	return article{
		Title: name,
		Lead: fmt.Sprintf("%s, %s edges, %s, %s. Run %s: %s mode on %s, seed %d.",
			g.DescribeNodes(count), count(g.Edges), english.Plural(g.Features, "feature", ""), describeLabels(g), r.Name, s.Mode, s.Device, s.Seed) + batches,
		Warnings: s.Warnings,
		Tiles:    r.answerTiles(),
		Notes:    slices.DeleteFunc(append(r.baselineNotes(), s.Notes...), isAboutWorkers),
		Sections: []section{
			r.baselineSection(), r.rankingSection(), r.amountSection(), r.tagSection(), r.recommendSection(), r.classSection(),
			r.importanceSection(), r.schemaSection(), r.dataSection(), r.modelSection(), r.curveSection(), r.raceSection(),
			r.partSection(), r.workerSection(), r.memorySection(),
		},
	}
}

func comparison(runs []*Run) article {
	by := runs[0].yardstick()
	tested := "test " + by.Title
	summary := table{Header: []string{"run", "data", "mode", "k", "workers", "teacher", tested, "student", tested, "epoch", "largest worker"}}
	validation := chart{Title: by.Axis("Teacher's validation " + by.Title), Span: half, xLabel: "epoch"}
	loss := chart{Title: "Teacher's loss", Span: half, xLabel: "epoch"}
	var warnings []string
	var others []table // for the runs that the first one's yardstick does not measure
	for i, run := range runs {
		s := run.Summary
		for _, warning := range s.Warnings {
			warnings = append(warnings, run.Name+": "+warning)
		}
		if run.metric() != by {
			scores := run.scoreTable()
			scores.Caption = run.Name + ", by " + run.metric().Title
			others = append(others, scores)
		}
		score := func(m *runfolder.Model) string {
			if run.yardstick() != by {
				return missing
			}
			return optional(by, run.testScore(m))
		}
		student, studentScore := missing, missing
		if s.Student != nil {
			student, studentScore = describeModel(s.Student), score(s.Student)
		}
		summary.add(run.Name, s.Graph.Name, s.Mode, count(s.Partition.K), count(len(s.Workers)),
			describeModel(s.Teacher), score(s.Teacher), student, studentScore,
			epochTime(s.Teacher), units.Mebibytes(s.LargestWorkerMiB()))
		style := series{Name: run.Name, Colour: nth(i), Dashes: []dashes{"", dashed, dotted}[i/paletteSize%3]}
		loss.addCurve(style, run.curve(runfolder.Teacher, trainingLoss))
		switch {
		case run.yardstick() != by:
		case s.Graph.LabelType == graph.ClassLabel:
			validation.addCurve(style, run.curve(runfolder.Teacher, validationAccuracy))
		default:
			validation.addCurve(style, run.curve(runfolder.Teacher, run.validationMetric))
		}
	}
	return article{
		Title:    fmt.Sprintf("%d runs compared", len(runs)),
		Lead:     "Each run's own report follows.",
		Warnings: warnings,
		Sections: []section{{Title: "Side by side", Charts: withData(loss, validation), Tables: append([]table{summary}, others...)}},
	}
}
