package task

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// terms weighs the two terms of a supervised loss: one for each training label, and one for each answer of a teacher.
type terms struct {
	backend device.Backend
	peers   Peers
	rows    Rows
	sampled bool

	// The weights have every row, and are not yet means. Without a teacher, its own are nil.
	labelWeights, teacherWeights []float32
	labelShare, teacherShare     float64

	whole  *Batch // without sampling, that of every step
	scored *scoredRows
}

// Withheld picks half of all nodes by their global number.
func Withheld(seed uint64, node int32) bool {
	return keyed.New(seed, keyed.Withholding).Of(node)&1 == 1
}

func newTerms(spec Spec, s Shard) terms {
	t := terms{backend: s.Backend, peers: s.Peers, rows: s.Rows, sampled: s.Sampled, labelWeights: make([]float32, len(s.Nodes)), labelShare: 1}
	for _, row := range s.In(graph.Train) {
		t.labelWeights[row] = 1
		if spec.ClassWeights != nil {
			t.labelWeights[row] = spec.ClassWeights[s.Labels[row]]
		}
	}
	if s.Teacher.Width == 0 {
		return t
	}
	t.labelShare, t.teacherShare = 1-spec.Alpha, spec.Alpha*spec.Temperature*spec.Temperature
	t.teacherWeights = make([]float32, len(s.Nodes))
	for i, node := range s.Nodes {
		scored := s.Splits[i] == graph.Validation || s.Splits[i] == graph.Test && Withheld(s.Seed, node)
		if !spec.Withhold || !scored {
			t.teacherWeights[i] = 1
		}
	}
	return t
}

func (t *terms) Seeds() []int32 {
	return t.rows.Where(func(row int32) bool {
		return t.labelWeights[row] != 0 || t.teacherWeights != nil && t.teacherWeights[row] != 0
	})
}

func (*terms) ReadsOnlySeeds() bool { return true }

// batch weighs the rows of a step, and has newBatch make their loss. It is collective.
func (t *terms) batch(rows []int32, newBatch func(rows []int32, ofLabels, ofTeacher []float32) Batch) (Batch, error) {
	if t.whole != nil {
		return *t.whole, nil
	}
	if !t.sampled {
		rows = t.rows.All()
	}
	var ofTeacher []float32
	ofLabels, err := t.mean(t.labelWeights, rows, t.labelShare)
	if err == nil && t.teacherWeights != nil {
		ofTeacher, err = t.mean(t.teacherWeights, rows, t.teacherShare)
	}
	if err != nil {
		return Batch{}, err
	}
	b := newBatch(rows, ofLabels, ofTeacher)
	if !t.sampled {
		t.whole = &b
	}
	return b, nil
}

// mean returns the weights of rows, scaled so that those of all workers add up to total.
func (t *terms) mean(all []float32, rows []int32, total float64) ([]float32, error) {
	weights, sum := graph.Pick(all, rows), 0.0
	for _, weight := range weights {
		sum += float64(weight)
	}
	factor, err := meanFactor(t.peers, sum)
	for i, weight := range weights {
		weights[i] = float32(float64(weight) * total * factor)
	}
	return weights, err
}

// validation returns those rows among the known ones, which are the same in every evaluation.
func (t *terms) validation(known Rows) *scoredRows {
	if t.scored == nil {
		t.scored = newScoredRows(t.backend, known.In(graph.Validation))
	}
	return t.scored
}

// weighedSum returns that of the values of some rows. Without values or weights it is 0.
func weighedSum(values []float64, rows []int32, weights []float32) (sum float64) {
	if values == nil {
		return 0
	}
	for i, weight := range weights {
		sum += float64(weight) * values[rows[i]]
	}
	return sum
}
