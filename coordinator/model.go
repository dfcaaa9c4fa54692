package coordinator

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// model is the teacher or the student: one job, or in isolated mode one per part. A round of the race is one too, with a job per trial.
type model struct {
	role     runfolder.Phase
	spec     models.Spec
	training config.Training
	teacher  *model // of a student
	// withholds says that half of the test nodes stay out of its distillation.
	withholds bool

	jobs    []*job.Job
	seconds float64
	// sideBySide gives each job a worker of its own. keep, if set, takes the epochs in place of metrics.jsonl.
	sideBySide bool
	keep       func(job int, line runfolder.Epoch)
	names      []runfolder.Phase // if set, what the terminal calls each job

	// What its best weights say, pooled over its jobs.
	task.Results
	answered         int
	calibrations     []task.Calibration // by job
	scoring          models.Scoring
	inferenceSeconds float64
}

func (r *run) teacher() *model {
	return &model{role: runfolder.Teacher, spec: r.config.TeacherSpec(r.parts.Graph), training: r.config.Teacher}
}

func (r *run) studentOf(teacher *model) *model {
	c := r.config
	// An MLP memorises the teacher's answers, so it is chosen, calibrated and scored on nodes
	// that it never saw. An inductive run, or one split by time, sees no test node anyway.
	withholds := c.StudentKind == config.MLPStudent && !c.Inductive && !r.parts.Staged
	return &model{role: runfolder.Student, spec: c.StudentSpec(teacher.spec), training: c.Student, teacher: teacher, withholds: withholds}
}

// indexOf returns the place in jobs of the one with this id.
func (m *model) indexOf(id int) int { return id - m.jobs[0].ID }

// epochsBehind counts a job that stopped early as if it had run them all.
func (m *model) epochsBehind() (count int) {
	for _, j := range m.jobs {
		if j.State.Stopped {
			count += j.Budget()
		} else {
			count += j.State.Epochs
		}
	}
	return count
}

func partFiles(folder *partition.Folder) ([]protocol.PartFile, error) {
	files := make([]protocol.PartFile, len(folder.Parts))
	for index, part := range folder.Parts {
		path, err := filepath.Abs(folder.PartPath(index))
		if err != nil {
			return nil, err
		}
		files[index] = protocol.PartFile{Index: index, Path: path, Hash: part.SHA256}
	}
	return files, nil
}

// makeJobs plans the model's jobs, and gives each the state that it goes on from.
func (r *run) makeJobs(m *model) error {
	files, err := partFiles(r.parts)
	if err != nil {
		return err
	}
	partsPerJob := len(files)
	if r.config.Mode == config.Isolated {
		partsPerJob = 1
	}
	count := len(files) / partsPerJob
	saved, begun := r.learnt.Models[m.role]
	if begun && (!saved.Spec.Equal(m.spec) || len(saved.Jobs) != count) {
		return fault.Inputf("%s no longer describes the %s in the checkpoint; undo the change, or start a new run", r.folder.Config(), m.role)
	}

	training := r.trainingLabels(count)
	for index := range count {
		plan := r.plan(m, index, files[index*partsPerJob:][:partsPerJob], training[index])
		if !begun {
			state, err := r.firstState(m, index, training[index])
			if err != nil {
				return err
			}
			saved = checkpoint.Model{Spec: m.spec, Jobs: append(saved.Jobs, state)}
		}
		m.jobs = append(m.jobs, job.New(plan, saved.Jobs[index]))
	}
	r.learnt.Models[m.role] = saved
	m.calibrations = make([]task.Calibration, count)
	return nil
}

// trainingLabels returns the labels that each of the jobs learns from.
func (r *run) trainingLabels(jobs int) [][]int32 {
	labels := make([][]int32, jobs)
	for _, node := range r.rows().In(dataset.Train) {
		index := int(r.nodes.Parts[node]) % jobs
		labels[index] = append(labels[index], r.nodes.Labels[node])
	}
	return labels
}

// assignment returns what the settings alone say of a model's work.
func assignment(c *config.Config, spec models.Spec, training config.Training) protocol.Assignment {
	a := protocol.Assignment{
		DropCut: c.Mode != config.Exact, Inductive: c.Inductive, Task: task.Spec{Name: c.Task, LabelType: c.LabelType},
		Model: spec, Dropout: training.Dropout, Seed: c.Seed,
	}
	if c.Fanout != nil {
		a.Fanout, a.BatchSize = c.Fanout, c.Batch()
	}
	return a
}

func (r *run) plan(m *model, index int, parts []protocol.PartFile, training []int32) job.Plan {
	c := r.config
	plan := job.Plan{
		ID: index, Parts: parts, Trainable: m.spec.Layout().Trainable, Nodes: r.parts.Graph.Examples(),
		Assignment:   assignment(c, m.spec, m.training),
		LearningRate: m.training.LearningRate, WeightDecay: m.training.WeightDecay,
		Epochs: m.training.Epochs, Patience: m.training.Patience, EvalEvery: c.EvalEvery,
		BurnIn:    int(m.training.BurnIn * float64(m.training.Epochs)),
		Evaluator: r.evaluator,
	}
	a, supervised := &plan.Assignment, c.Traits().Supervised
	a.Scaling, a.Task = r.scaling, r.evaluator.Spec(training)
	if m.spec.Schema.Typed() {
		a.Sets = r.parts.Sets
	}
	plan.Calibrates = supervised &&
		slices.ContainsFunc(parts, func(part protocol.PartFile) bool { return r.parts.Parts[part.Index].ValidationNodes > 0 })
	plan.Validates = plan.Calibrates || !supervised
	if teacher := m.teacher; teacher != nil {
		plan.ID += len(teacher.jobs)
		a.Task.Alpha, a.Task.Temperature, a.Task.Withhold = c.Alpha, c.Temperature, c.StudentKind == config.MLPStudent
		if c.Alpha > 0 {
			a.Distillation = &protocol.Distillation{Teacher: teacher.spec, Weights: teacher.jobs[index].State.Best}
		}
	}
	return plan
}

func (r *run) firstState(m *model, index int, training []int32) (*job.State, error) {
	switch {
	case m.role == runfolder.Teacher && r.source != nil:
		weights, err := r.source.weights(r.modelPath(r.source.folder, m.role, index), m.spec)
		return job.Trained(weights), err
	case len(training) == 0 && r.config.Traits().Supervised:
		return job.Trained(r.constantWeights(m.spec)), nil
	}
	if weights := r.warm.weights(m.role, m.spec); weights != nil {
		return job.Fresh(weights), nil
	}
	return job.Fresh(r.initialWeights(m.spec)), nil
}

func (r *run) initialWeights(spec models.Spec) []float32 {
	weights := spec.Initial(r.config.Seed)
	if work := r.evaluator.Spec(nil); work.StartsAtPrior {
		copy(outputBias(spec, weights), work.Prior)
	}
	return weights
}

// constantWeights makes a model that gives every node what the whole training set's labels
// suggest, such as the classes' shares: the best guess for a part that has no labels.
func (r *run) constantWeights(spec models.Spec) []float32 {
	weights, prior := spec.Initial(0), r.evaluator.Spec(nil).Prior
	if prior == nil {
		for _, count := range r.parts.Graph.TrainPerClass {
			prior = append(prior, float32(math.Log(float64(count)+1)))
		}
	}
	clear(weights[:spec.Layout().Trainable])
	copy(outputBias(spec, weights), prior)
	return weights
}

// outputBias returns the last layer's, among a model's weights.
func outputBias(spec models.Spec, weights []float32) []float32 {
	for _, tensor := range slices.Backward(spec.Layout().Tensors) {
		if tensor.Role == program.Vector && strings.HasSuffix(tensor.Name, "bias") && tensor.Shape[0] == spec.Classes {
			return tensor.Span.In(weights)
		}
	}
	return nil
}

func (r *run) modelPath(folder runfolder.Folder, role runfolder.Phase, index int) string {
	if r.config.Mode == config.Isolated {
		return folder.PartModel(index, role)
	}
	return folder.Model(role)
}
