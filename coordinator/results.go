package coordinator

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/models"
)

// results is what a model's best weights say, pooled over its jobs.
type results struct {
	// By node. There are scores only with two classes.
	classes            []int32
	confidence, scores []float32
	embeddings         embeddings // of the link task
	answered           int

	// validation comes from the graph that validation may see, as it did when the epoch was chosen.
	validation answers

	temperatures, thresholds []float64 // by job
	inferenceSeconds         float64
}

func newResults(nodes, jobs int, scored bool) results {
	r := results{
		classes: make([]int32, nodes), confidence: make([]float32, nodes),
		temperatures: make([]float64, jobs), thresholds: make([]float64, jobs),
	}
	if scored {
		r.scores = make([]float32, nodes)
	}
	return r
}

// collect adds a job's outcome to its model's results.
func (r *run) collect(m *model, outcome job.Outcome) {
	if r.heldOut != nil {
		r.collectEmbeddings(m, outcome)
		return
	}
	judge, index := r.judge(), m.indexOf(outcome.Job)
	validation := judge.read(outcome.Temperature, outcome.Validation...)
	threshold := judge.threshold(validation)
	m.validation.add(judge.decide(validation, threshold))
	m.temperatures[index], m.thresholds[index] = outcome.Temperature, threshold
	m.inferenceSeconds += outcome.Seconds

	for _, predictions := range outcome.All {
		a := judge.decide(judge.read(outcome.Temperature, predictions), threshold)
		for i, node := range predictions.Nodes {
			m.classes[node] = a.classes[i]
			m.confidence[node] = score.Confidence(a.classes[i], predictions.Classes[i], predictions.Confidence[i])
			if m.scores != nil {
				m.scores[node] = a.scores[i]
			}
		}
		m.answered += len(predictions.Nodes)
	}
}

// saveModel writes the model's file, or one for each part.
func (r *run) saveModel(m *model) error {
	if m.answered != len(m.classes) {
		return fmt.Errorf("the workers predicted %d of %d nodes", m.answered, len(m.classes))
	}
	for index, j := range m.jobs {
		file := models.Model{
			Spec: m.spec, Weights: j.State.Best, Classes: r.parts.Classes, Encoding: r.parts.Encoding,
			Scaling: r.scaling, Directed: r.parts.Graph.Directed, Cut: r.learnt.Cuts[index],
			Temperature: m.temperatures[index], Positive: int(max(r.positive, 0)), Threshold: m.thresholds[index],
		}
		if r.heldOut != nil {
			file.Embeds, file.Classes = true, nil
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

// writePredictions writes predictions.csv, or the embeddings. There may be no student.
func (r *run) writePredictions(teacher, student *model) error {
	if r.heldOut != nil {
		return r.folder.WriteEmbeddings(teacher.embeddings, r.nodes.ID)
	}
	last, names, nodes := teacher, r.parts.Classes, r.nodes
	if student != nil {
		last = student
	}
	return r.folder.WritePredictions(func(yield func(runfolder.Prediction) bool) {
		for node, label := range nodes.Labels {
			row := runfolder.Prediction{
				Node: nodes.ID(node), Part: int(nodes.Parts[node]), Split: nodes.Splits[node].String(),
				Teacher: names[teacher.classes[node]], Confidence: last.confidence[node],
			}
			if label >= 0 {
				row.Label = names[label]
			}
			if student != nil {
				row.Student = names[student.classes[node]]
			}
			if last.scores != nil {
				row.Score = last.scores[node]
			}
			if !yield(row) {
				return
			}
		}
	}, last.scores != nil)
}
