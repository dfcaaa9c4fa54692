package engine

import (
	"fmt"
	"math"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/backend"
	"github.com/kerf-gnn/kerf/internal/kernel"
	"github.com/kerf-gnn/kerf/internal/protocol"
)

// objective is this worker's terms of the loss, weighted so that the terms of
// all workers add up to means over the whole graph.
type objective struct {
	backend.Targets
	// entropy is the teacher's; cross-entropy less entropy is the KL divergence.
	entropy float64
}

// newObjective is collective.
func (e *Engine) newObjective(s *share) (objective, error) {
	a, rows := &e.assignment, len(s.Nodes)
	o := objective{Targets: backend.Targets{Labels: s.Labels, LabelWeights: make([]float32, rows)}}
	for i, label := range s.Labels {
		if s.Splits[i] != dataset.Train || label == dataset.Unlabelled {
			continue
		}
		if o.LabelWeights[i] = 1; a.ClassWeights != nil {
			o.LabelWeights[i] = a.ClassWeights[label]
		}
	}
	d := a.Distillation
	if d == nil || d.Alpha == 0 {
		return o, e.normalise(o.LabelWeights, 1)
	}

	o.Temperature, o.TeacherWeights = float32(d.Temperature), make([]float32, rows)
	for i, node := range s.Nodes {
		if !d.Withhold || s.Splits[i] != dataset.Test || !protocol.Withheld(a.Seed, node) {
			o.TeacherWeights[i] = 1
		}
	}
	if err := e.normalise(o.LabelWeights, 1-d.Alpha); err != nil {
		return o, err
	}
	if err := e.normalise(o.TeacherWeights, d.Alpha*d.Temperature*d.Temperature); err != nil {
		return o, err
	}
	teacher, err := e.teach(s, d)
	if err != nil {
		return o, err
	}
	for i, weight := range o.TeacherWeights {
		_, probabilities := teacher.Row(i)
		o.entropy += float64(weight) * entropy(probabilities)
	}
	o.Teacher = e.device.Load(teacher)
	return o, nil
}

// normalise scales weights so that those of all workers add up to total, unless all are zero.
func (e *Engine) normalise(weights []float32, total float64) error {
	sum := []float64{0}
	for _, weight := range weights {
		sum[0] += float64(weight)
	}
	if err := e.peers.sum(sum); err != nil || sum[0] == 0 {
		return err
	}
	for i, weight := range weights {
		weights[i] = float32(float64(weight) * total / sum[0])
	}
	return nil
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
	logits, err := v.logits(e.device, d.Weights)
	if err != nil {
		return dataset.Features{}, err
	}
	defer logits.Release()
	values := make([]float32, logits.Rows()*logits.Cols())
	e.device.Settle(logits)
	e.device.Read(logits, 0, values)
	soften(values, logits.Cols(), d.Temperature)
	return dataset.Features{Rows: logits.Rows(), Cols: logits.Cols(), Values: values}, nil
}

// soften turns rows of logits into softmax(logits/temperature).
func soften(logits []float32, classes int, temperature float64) {
	offsets := make([]int32, len(logits)/classes+1)
	for i := range offsets {
		offsets[i] = int32(i * classes)
	}
	scale := float32(1 / temperature)
	for i := range logits {
		logits[i] *= scale
	}
	kernel.Best().Softmax(logits, offsets)
}

func entropy(probabilities []float32) (sum float64) {
	for _, p := range probabilities {
		if p > 0 {
			sum -= float64(p) * math.Log(float64(p))
		}
	}
	return sum
}
