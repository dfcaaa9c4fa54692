package task

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// crossEntropy is (1−α)·cross-entropy + α·T²·KL(teacher, student), after Hinton et al. (arXiv:1503.02531).
type crossEntropy struct {
	terms
	positive int32

	// all has every row, and no weights.
	all device.Targets
	// entropies are the teacher's: cross-entropy less entropy is the KL divergence.
	entropies []float64
	// validationLabels is their list on a device.Resident.
	validationLabels device.Matrix
}

func (classification) Objective(spec Spec, s Shard) (Objective, error) {
	c := &crossEntropy{terms: newTerms(spec, s), positive: spec.Positive, all: device.Targets{Labels: s.Labels}}
	if s.Teacher.Width == 0 {
		return c, nil
	}
	score.Softmax(s.Teacher.Values, s.Teacher.Width, spec.Temperature)
	c.all.Teacher, c.all.Temperature = s.Backend.Load(graph.Dense(s.Teacher.Width, s.Teacher.Values)), float32(spec.Temperature)
	c.entropies = make([]float64, len(s.Nodes))
	for row := range c.entropies {
		c.entropies[row] = entropy(s.Teacher.Row(int32(row)))
	}
	return c, nil
}

func (classification) Rehearse(b device.Backend, logits device.Matrix, c Counts) (device.Matrix, Footprint) {
	const perRow, perTaughtRow = 16, 16 // labels and weights; the teacher's weights and entropies
	targets, f := device.Targets{}, Footprint{Host: perRow * c.Rows}
	if c.Distils {
		targets.Teacher = b.Wrap(c.Rows, logits.Cols(), nil, nil)
		defer targets.Teacher.Release()
		f.Host += (perTaughtRow + 4*logits.Cols()) * c.Rows
	}
	return b.Loss(logits, targets, new(float64)), f
}

func (c *crossEntropy) Batch(_ int, rows []int32) (Batch, error) { return c.batch(rows, c.newBatch) }

func (c *crossEntropy) newBatch(rows []int32, ofLabels, ofTeacher []float32) Batch {
	targets := c.all
	targets.Labels, targets.LabelWeights, targets.TeacherWeights = graph.Pick(c.all.Labels, rows), ofLabels, ofTeacher
	entropy := weighedSum(c.entropies, rows, ofTeacher)
	return Batch{Rows: rows, Loss: func(logits device.Matrix, total *float64) (device.Matrix, error) {
		if c.sampled && targets.Teacher != nil {
			targets.Teacher = c.backend.Select(targets.Teacher, rows)
			defer targets.Teacher.Release()
		}
		*total -= entropy
		return c.backend.Loss(logits, targets, total), nil
	}}
}

// Evaluate sums the cross-entropy and a score.Tally. With two classes it adds each node's score.
func (c *crossEntropy) Evaluate(outputs device.Matrix, known Rows) (Partial, error) {
	classes, scored := outputs.Cols(), c.validation(known)
	if resident, ok := c.backend.(device.Resident); ok && classes != 2 {
		return c.tally(resident, scored.pick(outputs), known), nil
	}
	decoder := classDecoder{classes, Calibration{Positive: c.positive}}
	p := Partial{Sums: make([]float64, 1+score.PerClass*classes)}
	for rows, values := range scored.read(outputs) {
		answers := decoder.Decode(values)
		for i, row := range rows {
			label, answer := known.Labels[row], answers[i*answerWidth:]
			p.Sums[0] -= math.Log(float64(values[i*classes+int(label)]))
			score.Tally(p.Sums[1:]).Add(label, int32(answer[Class]))
			if classes == 2 {
				p.Nodes, p.Values = append(p.Nodes, known.Nodes[row]), append(p.Values, answer[Score])
			}
		}
	}
	return p, nil
}

// tally is Evaluate on the device, given the logits of the validation rows.
func (c *crossEntropy) tally(resident device.Resident, logits device.Matrix, known Rows) Partial {
	if c.validationLabels == nil {
		c.validationLabels = resident.List(graph.Pick(known.Labels, c.scored.rows))
	}
	loss, counts := resident.Tally(logits, c.validationLabels)
	p := Partial{Sums: []float64{loss}}
	for _, count := range counts {
		p.Sums = append(p.Sums, float64(count))
	}
	return p
}

func entropy(probabilities []float32) (sum float64) {
	for _, p := range probabilities {
		if p > 0 {
			sum -= float64(p) * math.Log(float64(p))
		}
	}
	return sum
}
