package sweep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/kerf-gnn/kerf/coordinator"
	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/partition/metis"
)

type sweep struct {
	given  config.Given
	folder coordinator.Folder
	notes  io.Writer
	// runNotes takes the runs' progress, which is shown only for the join line in it.
	runNotes io.Writer
}

// Run trains the cells that are not finished yet, and leaves a row for each in
// the sweep's folder. Cells share partitions and teachers.
func Run(ctx context.Context, given config.Given, grid Grid, notes io.Writer) (coordinator.Folder, error) {
	cells, err := grid.cells(given)
	if err != nil {
		return "", err
	}
	s := &sweep{given: given, notes: notes, runNotes: io.Discard}
	partitions, err := s.prepare(ctx, cells)
	if err != nil {
		return "", err
	}
	var rows []runfolder.SweepRow
	for i, c := range cells {
		if !s.runOf(c).Finished() {
			fmt.Fprintf(notes, "run %d of %d: %s\n", i+1, len(cells), c.name())
			if err := s.train(ctx, c, partitions[i], cells); err != nil {
				return "", errors.Join(s.explain(ctx, c, err), s.folder.WriteSweep(rows))
			}
		}
		row, err := s.rowOf(c)
		if err != nil {
			return "", err
		}
		rows = append(rows, row)
	}
	return s.folder, s.folder.WriteSweep(rows)
}

func (s *sweep) explain(ctx context.Context, c cell, err error) error {
	if ctx.Err() != nil {
		return coordinator.Interruption("the same command goes on from here")
	}
	return fmt.Errorf("%s: %w", c.name(), err)
}

// prepare checks every cell against the data before any is trained, opens the
// folder, and returns each cell's partition folder.
func (s *sweep) prepare(ctx context.Context, cells []cell) (dirs []string, err error) {
	base, err := s.given.Config()
	if err != nil {
		return nil, err
	}
	if base.Partitions != "" || base.TeacherRun != "" {
		return nil, fault.Inputf("a sweep makes its own partitions and teachers; leave out --partitions and --teacher")
	}
	if base.Tune > 1 {
		return nil, fault.Inputf("a sweep compares settings that you name; leave out --tune")
	}
	if err := task.CheckUse(base.Task, "sweep"); err != nil {
		return nil, err
	}
	if base.RemoteWorkers > 0 {
		if os.Getenv(wire.SecretVariable) == "" {
			return nil, fault.Inputf("remote workers need one secret for all the runs of a sweep; set %s on every host", wire.SecretVariable)
		}
		fmt.Fprintln(s.notes, "Add --stay to the join line, so that the workers serve every run.")
		s.runNotes = s.notes
	}
	err = coordinator.WithinBudget(base, s.notes, func() error {
		dirs, err = s.cut(ctx, base, cells)
		return err
	})
	return dirs, err
}

// cut is the part of prepare that needs the graph.
func (s *sweep) cut(ctx context.Context, base *config.Config, cells []cell) ([]string, error) {
	graph, err := coordinator.Load(ctx, base, coordinator.ToFeatureless, s.notes)
	if err != nil {
		return nil, err
	}
	summary, options := graph.Summary(), make([]partition.Options, len(cells))
	for i, c := range cells {
		resolved, err := s.given.With(config.Values(c)).Resolve(summary)
		if err == nil {
			options[i], err = capacity.PartsFor(resolved, graph)
		}
		if err == nil {
			err = coordinator.CheckModels(resolved, summary, graph.Classes)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name(), err)
		}
	}
	if err := s.open(base, graph); err != nil {
		return nil, err
	}
	dirs := make([]string, len(cells))
	if base.Traits().HoldsOutEdges { // each run then cuts what is left of the graph
		return dirs, nil
	}
	for i := range cells {
		dirs[i] = filepath.Join(s.folder.Partitions(), "k"+strconv.Itoa(options[i].K))
		if _, err = partition.Open(dirs[i]); errors.Is(err, fs.ErrNotExist) {
			_, err = partition.Create(ctx, dirs[i], graph, options[i], metis.Split)
		}
		if err != nil {
			return nil, err
		}
	}
	return dirs, nil
}

// open makes the sweep's folder, or takes up one with the same data and the
// same settings beside the grid. The default name depends on just those, so
// that the same command finds it again.
func (s *sweep) open(base *config.Config, graph *dataset.Graph) error {
	var settings bytes.Buffer
	fmt.Fprintf(&settings, "# The settings that all runs share, for the data with hash %s.\n", graph.Hash())
	if err := s.given.Write(&settings); err != nil {
		return err
	}
	out := base.Out
	if out == "" {
		out = filepath.Join("runs", fmt.Sprintf("%s-sweep-%.4x", coordinator.DataName(base), sha256.Sum256(settings.Bytes())))
	}
	s.folder = coordinator.Folder(out)
	if stored, err := os.ReadFile(s.folder.Config()); err == nil && s.folder.IsSweep() {
		if !bytes.Equal(stored, settings.Bytes()) {
			return fault.Inputf("%s is a sweep of other data or settings (see its config.yaml); only the lists and --seeds may change, "+
				"so name a new --out", out)
		}
		return nil
	}
	if _, err := runfolder.Create(out); err != nil {
		return err
	}
	if err := s.folder.WriteSweep(nil); err != nil {
		return err
	}
	return runfolder.WriteFile(s.folder.Config(), func(w io.Writer) error {
		_, err := settings.WriteTo(w)
		return err
	})
}

func (s *sweep) runOf(c cell) coordinator.Folder {
	return coordinator.Folder(filepath.Join(string(s.folder), "runs", c.name()))
}

// teacherOf returns a finished run with the teacher that c needs, or "".
func (s *sweep) teacherOf(c cell, cells []cell) coordinator.Folder {
	wanted := c.teacher()
	for _, other := range cells {
		if other["seed"] == c["seed"] && other.teacher() == wanted && s.runOf(other).Finished() {
			return s.runOf(other)
		}
	}
	return ""
}

func (s *sweep) train(ctx context.Context, c cell, partitions string, cells []cell) error {
	run := s.runOf(c)
	if run.CheckBegun() == nil {
		return coordinator.Resume(ctx, run, nil, s.runNotes)
	}
	if err := os.RemoveAll(string(run)); err != nil { // it was killed before it began
		return err
	}
	given := s.given.With(config.Values(c)).With(config.Values{"tune": "1", "out": string(run)})
	if partitions != "" { // they stand for the data, which is then not loaded again
		given = given.Without(config.DataGroup).With(config.Values{"partitions": partitions, "teacher": string(s.teacherOf(c, cells))})
	}
	if !c.comparesBaselines(cells) {
		given = given.With(config.Values{"baselines": "false"})
	}
	_, err := coordinator.Train(ctx, given, s.runNotes)
	return err
}

func (s *sweep) rowOf(c cell) (runfolder.SweepRow, error) {
	run := s.runOf(c)
	summary, err := run.ReadSummary()
	if err != nil {
		return runfolder.SweepRow{}, err
	}
	settings, err := config.FromFile(run.Config())
	if err != nil {
		return runfolder.SweepRow{}, err
	}
	row := runfolder.SweepRow{
		Run: filepath.Join("runs", c.name()), Dataset: summary.Graph.Name, K: summary.Partition.K, GNN: summary.Teacher.Architecture,
		Mode: summary.Mode, Workers: len(summary.Workers), Device: summary.Device, Seed: summary.Seed,
		LabelType: summary.Graph.LabelType, Metric: summary.Metric, CutFraction: summary.Partition.CutFraction,
		Teacher: figures(summary, summary.Teacher), WallSeconds: summary.WallSeconds,
		WorkerPeakRSSMiB: summary.LargestWorkerMiB(), Warnings: summary.Warnings,
	}
	if summary.Student != nil {
		row.Student, row.CompressionRate = figures(summary, summary.Student), settings.Values()[studentAxis]
	}
	return row, nil
}

func figures(s *runfolder.Summary, m *runfolder.Model) runfolder.SweepModel {
	kept := runfolder.SweepModel{
		Parameters: m.Parameters, ValAccuracy: m.ValAccuracy, TestAccuracy: m.TestAccuracy,
		TestMacroF1: m.Test.MacroF1, EpochSeconds: m.EpochSeconds,
	}
	if s.Graph.LabelType != dataset.ClassLabel {
		kept.ValScore, kept.TestScore = m.Val.By(s.Metric), m.Test.By(s.Metric)
	}
	return kept
}
