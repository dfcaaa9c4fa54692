package coordinator

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/output/report"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
)

// finish writes what is left of the folder, the summary last. There may be no student.
func (r *run) finish(ctx context.Context, teacher, student *model) error {
	compared, err := r.compare(ctx, teacher, student)
	if err != nil {
		return err
	}
	r.enter(runfolder.Inference)
	workers := r.accounts()
	var ofStudent task.Table
	if student != nil {
		ofStudent = student.Answers
	}
	if err := r.evaluator.Write(r.folder, teacher.Answers, ofStudent); err != nil {
		return err
	}
	summary, err := r.summarise(ctx, teacher, student)
	if err != nil {
		return errors.Join(err, r.save())
	}
	compared.addTo(summary)
	if err := r.describeInputs(ctx, summary, cmp.Or(student, teacher)); err != nil {
		return errors.Join(err, r.save())
	}
	summary.Workers, summary.Trials = workers, r.trials()
	if summary.Trials != nil {
		if err := r.folder.WriteTuning(summary.Trials); err != nil {
			return err
		}
	}
	if r.config.Mode != config.Isolated && summary.Trials == nil { // side by side, workers do unlike work
		summary.SlowestWorker = slowest(workers)
	}
	summary.Warnings, summary.Notes = append(r.allWarnings(summary), summary.Warnings...), append(summary.Notes, r.caveats(summary)...)
	r.explainSpeed(summary)
	r.sample()
	_, peak := affinity.Resident()
	summary.Coordinator.PeakRSSMiB, summary.WallSeconds = mebibytes(peak), r.seconds()
	if err := r.writeReport(summary); err != nil {
		return err
	}
	if err := r.folder.WriteSummary(summary); err != nil {
		return err
	}
	return r.store().Clear()
}

func (r *run) writeReport(summary *runfolder.Summary) error {
	shown, err := report.NewRun(r.folder, summary)
	if err != nil {
		return err
	}
	return runfolder.WriteFile(r.folder.Report(), func(w io.Writer) error { return report.Write(w, shown) })
}

// metric names what chooses the epoch.
func (r *run) metric() string { return cmp.Or(r.config.Traits().Metric, r.config.Metric) }

func (r *run) summarise(ctx context.Context, teacher, student *model) (s *runfolder.Summary, err error) {
	c, parts, graph := r.config, r.parts, r.parts.Graph
	s = &runfolder.Summary{
		Graph: runfolder.Graph{
			Name: graph.Name, Hash: parts.GraphHash, Synthetic: graph.Synthetic, Directed: graph.Directed,
			Rows: graph.Rows, Nodes: graph.Nodes, Edges: graph.Edges, SelfLoops: graph.Merged.SelfLoops, RepeatedEdges: graph.Merged.Repeats,
			Features: graph.Features, LabelType: c.LabelType, Classes: graph.Classes, ClassNames: parts.Classes,
			TrainNodes: graph.TrainNodes, ValNodes: graph.ValidationNodes, TestNodes: graph.TestNodes, Periods: graph.Periods,
			Tables: describeTables(parts.Encoding, graph),
		},
		Partition: runfolder.PartitionStats{
			K: c.K, CutFraction: parts.CutFraction, CutEdges: parts.CutEdges, Seconds: parts.Seconds, Sizes: parts.Sizes(),
		},
		Mode: c.Mode, Device: c.Device, Recipe: c.Recipe, Seed: c.Seed, Metric: r.metric(), Inductive: c.Inductive,
		Task: c.Task, Fanout: c.Fanout, BatchSize: teacher.jobs[0].Assignment.BatchSize,
	}
	if err := r.evaluator.Summarise(ctx, s, &teacher.Results); err != nil {
		return nil, err
	}
	s.Parts = r.summariseParts(teacher, student)
	if c.Mode != config.Exact {
		s.Partition.DroppedEdges = parts.CutEdges
	}
	if c.Partitions != "" {
		if s.Partition.Folder, err = filepath.Abs(c.Partitions); err != nil {
			return nil, err
		}
	}
	if s.Teacher, err = r.summariseModel(teacher); err != nil {
		return nil, err
	}
	if r.source != nil {
		s.Teacher.BestEpoch, s.Teacher.EpochSeconds = r.source.summary.Teacher.BestEpoch, r.source.summary.Teacher.EpochSeconds
	}
	if student != nil {
		s.Student, err = r.summariseModel(student)
	}
	return s, err
}

// testNodes returns those that count towards a model's scores, and those that its distillation saw.
func (r *run) testNodes(m *model) (counted, seen []int32) {
	for _, node := range r.evaluator.In(dataset.Test) {
		if !m.withholds || task.Withheld(r.config.Seed, node) {
			counted = append(counted, node)
		} else {
			seen = append(seen, node)
		}
	}
	return counted, seen
}

func (r *run) summariseModel(m *model) (*runfolder.Model, error) {
	file, err := os.Stat(r.modelPath(r.folder, m.role, 0))
	if err != nil {
		return nil, err
	}
	measure, layout := r.evaluator.Measure, m.spec.Layout()
	counted, seen := r.testNodes(m)
	s := &runfolder.Model{
		Architecture: m.spec.Architecture, Layers: m.spec.Layers, Hidden: m.spec.Hidden, Parameters: layout.Trainable, Bytes: file.Size(),
		Val: measure(m.Validation, r.evaluator.In(dataset.Validation)), Test: measure(m.Test, counted),
		EpochSeconds: r.medianStep(m.role), TrainSeconds: m.seconds, InferenceSeconds: m.inferenceSeconds,
	}
	s.ValAccuracy, s.TestAccuracy = s.Val.Accuracy, s.Test.Accuracy
	for _, j := range m.jobs {
		s.Epochs, s.BestEpoch = max(s.Epochs, j.State.Epochs), max(s.BestEpoch, j.State.BestEpoch)
	}
	rows := slices.Max(r.parts.Sizes())
	if r.config.Mode != config.Isolated {
		rows, s.Temperature, s.Threshold = r.parts.Graph.Nodes, m.calibrations[0].Temperature, m.calibrations[0].Threshold
	}
	// A layer's input and output are alive together.
	widest := m.spec.Classes
	if m.spec.Layers > 1 {
		widest = max(widest, m.spec.Hidden)
	}
	s.InferenceMiB = float64(4*(layout.Size+2*rows*widest)) / (1 << 20)
	if r.ranker != nil {
		s.InferenceMiB += mebibytes(r.ranker.Bytes(m.spec.Classes))
	}

	if m.withholds {
		teacher, onSeen, teacherOnSeen := measure(m.teacher.Test, counted), measure(m.Test, seen), measure(m.teacher.Test, seen)
		s.Withheld = &runfolder.Withheld{
			Nodes: len(counted), SeenNodes: len(seen),
			TeacherAccuracy: teacher.Accuracy, SeenAccuracy: onSeen.Accuracy, SeenTeacherAccuracy: teacherOnSeen.Accuracy,
			TeacherScore: r.scoreIn(teacher), SeenScore: r.scoreIn(onSeen), SeenTeacherScore: r.scoreIn(teacherOnSeen),
		}
	}
	return s, nil
}

// accuracyIn returns nil unless there are classes, and scoreIn, the run's metric, unless there are none.
func (r *run) accuracyIn(scores runfolder.Scores) *float64 {
	if r.config.LabelType != dataset.ClassLabel {
		return nil
	}
	return scores.By("accuracy")
}

func (r *run) scoreIn(scores runfolder.Scores) *float64 {
	if r.config.LabelType == dataset.ClassLabel {
		return nil
	}
	return scores.By(r.metric())
}

func (r *run) medianStep(role runfolder.Phase) float64 {
	var seconds []float64
	for _, epoch := range r.epochs {
		if epoch.Phase == role {
			seconds = append(seconds, epoch.Seconds)
		}
	}
	if len(seconds) == 0 {
		return 0
	}
	slices.Sort(seconds)
	return (seconds[(len(seconds)-1)/2] + seconds[len(seconds)/2]) / 2
}

func (r *run) summariseParts(teacher, student *model) []runfolder.Part {
	teachers, students := r.scoresByPart(teacher), r.scoresByPart(student)
	parts := make([]runfolder.Part, len(r.parts.Parts))
	for index, part := range r.parts.Parts {
		parts[index] = runfolder.Part{
			Nodes: part.Nodes, Halo: part.Halo, CutEdges: part.CutEdges,
			TrainNodes: part.TrainNodes, ValNodes: part.ValidationNodes, TestNodes: part.TestNodes,
			TeacherAccuracy: r.accuracyIn(teachers[index]), StudentAccuracy: r.accuracyIn(students[index]),
			TeacherScore: r.scoreIn(teachers[index]), StudentScore: r.scoreIn(students[index]),
		}
		switch {
		case r.config.Mode != config.Isolated:
		case part.TrainNodes == 0 && r.config.LabelType != dataset.ClassLabel:
			parts[index].Flag = "no training labels, so it gives all its nodes the same answer"
		case part.TrainNodes == 0:
			parts[index].Flag = "no training labels, so it answers with the commonest class"
		case part.ValidationNodes == 0:
			parts[index].Flag = "no validation labels, so it keeps its last epoch"
		}
	}
	return parts
}

// scoresByPart has only empty ones without a model.
func (r *run) scoresByPart(m *model) []runfolder.Scores {
	k := len(r.parts.Parts)
	scores, byPart := make([]runfolder.Scores, k), make([][]int32, k)
	if m == nil {
		return scores
	}
	counted, _ := r.testNodes(m)
	for _, node := range counted {
		byPart[r.nodes.Parts[node]] = append(byPart[r.nodes.Parts[node]], node)
	}
	for index, nodes := range byPart {
		scores[index] = r.evaluator.Measure(m.Test, nodes)
	}
	return scores
}
