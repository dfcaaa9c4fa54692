package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// classification is the objective (1−α)·cross-entropy + α·T²·KL(teacher, student).
type classification struct {
	peers   *peers
	backend device.Backend
	sampled bool

	// all has every row, with weights that are not yet means.
	all                      device.Targets
	labelShare, teacherShare float64
	// entropies are the teacher's: cross-entropy less entropy is the KL divergence.
	entropies []float64

	whole *terms // without sampling, the terms of every step
}

// newClassification is collective.
func (e *Engine) newClassification(s *share) (*classification, error) {
	a, rows := &e.assignment, len(s.nodes)
	c := &classification{
		peers: e.peers, backend: e.backend, sampled: a.Fanout != nil, labelShare: 1,
		all: device.Targets{Labels: s.labels, LabelWeights: make([]float32, rows)},
	}
	for i, label := range s.labels {
		if s.splits[i] != dataset.Train || label == dataset.Unlabelled {
			continue
		}
		if c.all.LabelWeights[i] = 1; a.ClassWeights != nil {
			c.all.LabelWeights[i] = a.ClassWeights[label]
		}
	}
	d := a.Distillation
	if d == nil || d.Alpha == 0 {
		return c, nil
	}
	teacher, err := e.teach(s, d)
	if err != nil {
		return nil, err
	}
	c.labelShare, c.teacherShare = 1-d.Alpha, d.Alpha*d.Temperature*d.Temperature
	c.all.Teacher, c.all.Temperature = e.backend.Load(teacher), float32(d.Temperature)
	c.all.TeacherWeights, c.entropies = make([]float32, rows), make([]float64, rows)
	for i, node := range s.nodes {
		if !d.Withhold || s.splits[i] != dataset.Test || !protocol.Withheld(a.Seed, node) {
			_, probabilities := teacher.Row(i)
			c.all.TeacherWeights[i], c.entropies[i] = 1, entropy(probabilities)
		}
	}
	return c, nil
}

func (c *classification) seeds() []int32 {
	return slices.DeleteFunc(span(0, len(c.all.Labels)), func(row int32) bool {
		return c.all.LabelWeights[row] == 0 && (c.all.Teacher == nil || c.all.TeacherWeights[row] == 0)
	})
}

func (c *classification) terms(_ int, rows []int32) (terms, error) {
	if c.whole != nil {
		return *c.whole, nil
	}
	if !c.sampled {
		rows = span(0, len(c.all.Labels))
	}
	targets := c.all
	targets.Labels = pick(c.all.Labels, rows)
	var err error
	if targets.LabelWeights, err = c.mean(c.all.LabelWeights, rows, c.labelShare); err != nil {
		return terms{}, err
	}
	entropy := 0.0
	if targets.Teacher != nil {
		if targets.TeacherWeights, err = c.mean(c.all.TeacherWeights, rows, c.teacherShare); err != nil {
			return terms{}, err
		}
		for i, row := range rows {
			entropy += float64(targets.TeacherWeights[i]) * c.entropies[row]
		}
	}
	t := terms{rows: rows, loss: func(logits device.Matrix) (float64, device.Matrix, error) {
		if c.sampled && targets.Teacher != nil {
			targets.Teacher = c.backend.Select(targets.Teacher, rows)
			defer targets.Teacher.Release()
		}
		loss, gradient := c.backend.Loss(logits, targets)
		return loss - entropy, gradient, nil
	}}
	if !c.sampled {
		c.whole = &t
	}
	return t, nil
}

// mean returns the weights of rows, scaled so that those of all workers add up to total.
func (c *classification) mean(all []float32, rows []int32, total float64) ([]float32, error) {
	weights, sum := pick(all, rows), 0.0
	for _, weight := range weights {
		sum += float64(weight)
	}
	factor, err := c.peers.normalise(sum)
	for i, weight := range weights {
		weights[i] = float32(float64(weight) * total * factor)
	}
	return weights, err
}

// teach returns the teacher's probabilities at the distillation's temperature.
func (e *Engine) teach(s *share, d *protocol.Distillation) (dataset.Features, error) {
	if err := d.Teacher.Validate(); err != nil {
		return dataset.Features{}, err
	}
	if size := d.Teacher.Layout().Size; len(d.Weights) != size {
		return dataset.Features{}, fmt.Errorf("got %d weights for a teacher that has %d", len(d.Weights), size)
	}
	v, err := e.newView(s, d.Teacher, false)
	if err != nil {
		return dataset.Features{}, err
	}
	defer v.release()
	logits, err := v.logits(d.Weights)
	if err != nil {
		return dataset.Features{}, err
	}
	defer logits.Release()
	values := make([]float32, logits.Rows()*logits.Cols())
	e.backend.Settle(logits)
	e.backend.Read(logits, 0, values)
	score.Soften(values, logits.Cols(), d.Temperature)
	return dataset.Features{Rows: logits.Rows(), Cols: logits.Cols(), Values: values}, nil
}

func entropy(probabilities []float32) (sum float64) {
	for _, p := range probabilities {
		if p > 0 {
			sum -= float64(p) * math.Log(float64(p))
		}
	}
	return sum
}
