package coordinator

import (
	"os"
	"path/filepath"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
)

// collect adds a job's outcome to its model's results.
func (r *run) collect(m *model, outcome job.Outcome) {
	decoder := r.config.Work().Decoder(m.spec.Classes, outcome.Calibration)
	if m.Answers.Values == nil {
		m.Answers = task.NewTable(r.parts.Graph.Examples(), decoder.Width())
		m.Test = m.Answers
	}
	if m.Validation.Values == nil && outcome.Validation != nil {
		m.Validation = task.NewTable(r.parts.Graph.Examples(), decoder.Width())
	}
	for _, p := range outcome.Validation {
		m.Validation.Set(p.Nodes, decoder.Decode(p.Values))
	}
	for _, p := range outcome.All {
		if len(p.Values) == len(p.Nodes)*decoder.Width() {
			m.Answers.Set(p.Nodes, p.Values)
			m.answered += len(p.Nodes)
		}
	}
	m.calibrations[m.indexOf(outcome.Job)] = outcome.Calibration
	m.inferenceSeconds += outcome.Seconds
}

// saveModel writes the model's file, or one for each part.
func (r *run) saveModel(m *model) error {
	for index, j := range m.jobs {
		fit := m.calibrations[index]
		file := models.Model{
			Spec: m.spec, Weights: j.State.Best, Classes: r.parts.Classes, Encoding: r.parts.Encoding,
			Scaling: r.scaling, Directed: r.parts.Graph.Directed, Cut: r.learnt.Cuts[index],
			Temperature: fit.Temperature, Positive: int(fit.Positive), Threshold: fit.Threshold, Thresholds: fit.Thresholds,
			Task: r.config.Task, LabelType: r.config.LabelType, Embeds: r.config.Traits().Embeds, Scoring: m.scoring,
		}
		file.Profile = r.parts.ColumnStats.Profile
		if !file.ReadsEdges() {
			file.Profile = file.Profile.WithoutDegrees()
		}
		if file.LabelType == dataset.NumberLabel {
			file.Amount = &fit.Amount
		}
		if !r.config.Traits().Supervised {
			file.Classes = nil
		}
		if file.ReadsLabels() {
			file.Split = r.parts.Graph.Split
		}
		if r.config.Mode == config.Isolated {
			file.Part = &index
		}
		path := r.modelPath(r.folder, m.role, index)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := file.Save(path); err != nil {
			return err
		}
	}
	return nil
}
