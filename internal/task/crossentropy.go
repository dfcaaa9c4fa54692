package task

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// crossEntropy is (1−α)·cross-entropy + α·T²·KL(teacher, student), after Hinton et al. (arXiv:1503.02531).
type crossEntropy struct {
	peers    Peers
	backend  device.Backend
	rows     Rows
	sampled  bool
	positive int32

	// all has every row, with weights that are not yet means.
	all                      device.Targets
	labelShare, teacherShare float64
	// entropies are the teacher's: cross-entropy less entropy is the KL divergence.
	entropies []float64

	whole *Batch // without sampling, that of every step
}

// Withheld picks half of all nodes by their global number.
func Withheld(seed uint64, node int32) bool {
	return keyed.New(seed, keyed.Withholding).Of(node)&1 == 1
}

func (classification) Objective(spec Spec, s Shard) (Objective, error) {
	rows := len(s.Nodes)
	c := &crossEntropy{
		peers: s.Peers, backend: s.Backend, rows: s.Rows, sampled: s.Sampled, positive: spec.Positive, labelShare: 1,
		all: device.Targets{Labels: s.Labels, LabelWeights: make([]float32, rows)},
	}
	for _, row := range s.In(graph.Train) {
		c.all.LabelWeights[row] = 1
		if spec.ClassWeights != nil {
			c.all.LabelWeights[row] = spec.ClassWeights[s.Labels[row]]
		}
	}
	if s.Teacher.Width == 0 {
		return c, nil
	}
	score.Softmax(s.Teacher.Values, s.Teacher.Width, spec.Temperature)
	c.labelShare, c.teacherShare = 1-spec.Alpha, spec.Alpha*spec.Temperature*spec.Temperature
	c.all.Teacher, c.all.Temperature = s.Backend.Load(graph.Dense(s.Teacher.Width, s.Teacher.Values)), float32(spec.Temperature)
	c.all.TeacherWeights, c.entropies = make([]float32, rows), make([]float64, rows)
	for i, node := range s.Nodes {
		scored := s.Splits[i] == graph.Validation || s.Splits[i] == graph.Test && Withheld(s.Seed, node)
		if !spec.Withhold || !scored {
			c.all.TeacherWeights[i], c.entropies[i] = 1, entropy(s.Teacher.Row(int32(i)))
		}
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
	_, gradient := b.Loss(logits, targets)
	return gradient, f
}

func (c *crossEntropy) Seeds() []int32 {
	return c.rows.Where(func(row int32) bool {
		return c.all.LabelWeights[row] != 0 || c.all.Teacher != nil && c.all.TeacherWeights[row] != 0
	})
}

func (c *crossEntropy) Batch(_ int, rows []int32) (Batch, error) {
	if c.whole != nil {
		return *c.whole, nil
	}
	if !c.sampled {
		rows = c.rows.All()
	}
	targets := c.all
	targets.Labels = graph.Pick(c.all.Labels, rows)
	var err error
	if targets.LabelWeights, err = c.mean(c.all.LabelWeights, rows, c.labelShare); err != nil {
		return Batch{}, err
	}
	entropy := 0.0
	if targets.Teacher != nil {
		if targets.TeacherWeights, err = c.mean(c.all.TeacherWeights, rows, c.teacherShare); err != nil {
			return Batch{}, err
		}
		for i, row := range rows {
			entropy += float64(targets.TeacherWeights[i]) * c.entropies[row]
		}
	}
	b := Batch{Rows: rows, Loss: func(logits device.Matrix) (float64, device.Matrix, error) {
		if c.sampled && targets.Teacher != nil {
			targets.Teacher = c.backend.Select(targets.Teacher, rows)
			defer targets.Teacher.Release()
		}
		loss, gradient := c.backend.Loss(logits, targets)
		return loss - entropy, gradient, nil
	}}
	if !c.sampled {
		c.whole = &b
	}
	return b, nil
}

// mean returns the weights of rows, scaled so that those of all workers add up to total.
func (c *crossEntropy) mean(all []float32, rows []int32, total float64) ([]float32, error) {
	weights, sum := graph.Pick(all, rows), 0.0
	for _, weight := range weights {
		sum += float64(weight)
	}
	factor, err := meanFactor(c.peers, sum)
	for i, weight := range weights {
		weights[i] = float32(float64(weight) * total * factor)
	}
	return weights, err
}

// Evaluate sums the cross-entropy and a score.Tally. With two classes it adds each node's score.
func (c *crossEntropy) Evaluate(outputs device.Matrix, known Rows) (Partial, error) {
	classes := outputs.Cols()
	decoder := classDecoder{classes, Calibration{Positive: c.positive}}
	p := Partial{Sums: make([]float64, 1+score.PerClass*classes)}
	for rows, values := range ReadRows(c.backend, outputs, known.In(graph.Validation)) {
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

func entropy(probabilities []float32) (sum float64) {
	for _, p := range probabilities {
		if p > 0 {
			sum -= float64(p) * math.Log(float64(p))
		}
	}
	return sum
}
