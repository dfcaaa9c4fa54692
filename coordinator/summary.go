package coordinator

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/output/report"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// finish writes what is left of the folder, the summary last. There may be no student.
func (r *run) finish(teacher, student *model) error {
	r.enter(runfolder.Inference)
	workers := r.accounts()
	if err := r.writePredictions(teacher, student); err != nil {
		return err
	}
	summary, err := r.summarise(teacher, student)
	if err != nil {
		return err
	}
	if summary.Workers = workers; r.config.Mode != config.Isolated {
		summary.SlowestWorker = slowest(workers)
	}
	summary.Warnings, summary.Notes = r.allWarnings(summary), r.caveats(summary)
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

func (r *run) summarise(teacher, student *model) (s *runfolder.Summary, err error) {
	c, parts, graph := r.config, r.parts, r.parts.Graph
	s = &runfolder.Summary{
		Graph: runfolder.Graph{
			Name: graph.Name, Hash: parts.GraphHash, Synthetic: graph.Synthetic, Directed: graph.Directed,
			Nodes: graph.Nodes, Edges: graph.Edges, SelfLoops: graph.Merged.SelfLoops, RepeatedEdges: graph.Merged.Repeats,
			Features: graph.Features, Classes: graph.Classes, ClassNames: parts.Classes,
			TrainNodes: graph.TrainNodes, ValNodes: graph.ValidationNodes, TestNodes: graph.TestNodes,
		},
		Partition: runfolder.PartitionStats{
			K: c.K, CutFraction: parts.CutFraction, CutEdges: parts.CutEdges, Seconds: parts.Seconds, Sizes: parts.Sizes(),
		},
		Mode: c.Mode, Device: c.Device, Recipe: c.Recipe, Seed: c.Seed, Metric: c.Metric, Inductive: c.Inductive,
		Task: c.Task, Fanout: c.Fanout, BatchSize: teacher.jobs[0].Assignment.BatchSize, Parts: r.summariseParts(teacher, student),
	}
	if graph.TrainNodes > 0 {
		s.MajorityBaseline = score.MajorityBaseline(r.trainingLabels(1)[0], r.testAnswers(teacher, everyNode).labels, graph.Classes)
	}
	if r.positive >= 0 {
		s.Graph.PositiveClass = parts.Classes[r.positive]
	}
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
	if r.heldOut != nil {
		r.summariseLinks(s, teacher)
	}
	if student != nil {
		s.Student, err = r.summariseModel(student)
	}
	return s, err
}

func everyNode(int) bool { return true }

// testAnswers returns a model's answers for the test nodes that keep accepts.
func (r *run) testAnswers(m *model, keep func(node int) bool) answers {
	var a answers
	for node, split := range r.nodes.Splits {
		if split != dataset.Test || !keep(node) {
			continue
		}
		a.labels, a.classes = append(a.labels, r.nodes.Labels[node]), append(a.classes, m.classes[node])
		if m.scores != nil {
			a.scores = append(a.scores, m.scores[node])
		}
	}
	return a
}

// counts reports whether a test node counts towards a model's headline scores.
func (r *run) counts(m *model, node int) bool {
	// Without training nodes there is no probe, and so no answer to score.
	return r.parts.Graph.TrainNodes > 0 && (!m.withholds || protocol.Withheld(r.config.Seed, int32(node)))
}

func (r *run) summariseModel(m *model) (*runfolder.Model, error) {
	file, err := os.Stat(r.modelPath(r.folder, m.role, 0))
	if err != nil {
		return nil, err
	}
	judge, layout := r.judge(), m.spec.Layout()
	counted := func(node int) bool { return r.counts(m, node) }
	s := &runfolder.Model{
		Architecture: m.spec.Architecture, Layers: m.spec.Layers, Hidden: m.spec.Hidden, Parameters: layout.Trainable, Bytes: file.Size(),
		Val: judge.measure(m.validation), Test: judge.measure(r.testAnswers(m, counted)),
		EpochSeconds: r.medianStep(m.role), TrainSeconds: m.seconds, InferenceSeconds: m.inferenceSeconds,
	}
	s.ValAccuracy, s.TestAccuracy = s.Val.Accuracy, s.Test.Accuracy
	for _, j := range m.jobs {
		s.Epochs, s.BestEpoch = max(s.Epochs, j.State.Epochs), max(s.BestEpoch, j.State.BestEpoch)
	}
	rows := slices.Max(r.parts.Sizes())
	if r.config.Mode != config.Isolated {
		rows, s.Temperature, s.Threshold = r.parts.Graph.Nodes, m.temperatures[0], m.thresholds[0]
	}
	// A layer's input and output are alive together.
	widest := m.spec.Classes
	if m.spec.Layers > 1 {
		widest = max(widest, m.spec.Hidden)
	}
	s.InferenceMiB = float64(4*(layout.Size+2*rows*widest)) / (1 << 20)

	if m.withholds {
		seen := func(node int) bool { return !counted(node) }
		own, teachers, teachersSeen := r.testAnswers(m, seen), r.testAnswers(m.teacher, counted), r.testAnswers(m.teacher, seen)
		s.Withheld = &runfolder.Withheld{
			Nodes: s.Test.Nodes, TeacherAccuracy: teachers.accuracy(),
			SeenNodes: len(own.labels), SeenAccuracy: own.accuracy(), SeenTeacherAccuracy: teachersSeen.accuracy(),
		}
	}
	return s, nil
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
	teachers, students := r.accuracyByPart(teacher), r.accuracyByPart(student)
	parts := make([]runfolder.Part, len(r.parts.Parts))
	for index, part := range r.parts.Parts {
		parts[index] = runfolder.Part{
			Nodes: part.Nodes, Halo: part.Halo, CutEdges: part.CutEdges,
			TrainNodes: part.TrainNodes, ValNodes: part.ValidationNodes, TestNodes: part.TestNodes,
			TeacherAccuracy: teachers[index], StudentAccuracy: students[index],
		}
		switch {
		case r.config.Mode != config.Isolated:
		case part.TrainNodes == 0:
			parts[index].Flag = "no training labels, so it answers with the commonest class"
		case part.ValidationNodes == 0:
			parts[index].Flag = "no validation labels, so it keeps its last epoch"
		}
	}
	return parts
}

// accuracyByPart has nil for a part with no node to score, and only nils without a model.
func (r *run) accuracyByPart(m *model) []*float64 {
	k := len(r.parts.Parts)
	accuracies, byPart := make([]*float64, k), make([]answers, k)
	for node, split := range r.nodes.Splits {
		if m != nil && split == dataset.Test && r.counts(m, node) {
			a := &byPart[r.nodes.Parts[node]]
			a.labels, a.classes = append(a.labels, r.nodes.Labels[node]), append(a.classes, m.classes[node])
		}
	}
	for index, a := range byPart {
		if len(a.labels) > 0 {
			accuracies[index] = new(a.accuracy())
		}
	}
	return accuracies
}
