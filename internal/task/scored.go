package task

import (
	"iter"

	"github.com/kerf-gnn/kerf/internal/device"
)

// scoredRows is those whose outputs every evaluation reads. A device.Resident keeps their list.
type scoredRows struct {
	backend device.Backend
	rows    []int32
	list    device.Matrix
}

func newScoredRows(b device.Backend, rows []int32) *scoredRows {
	s := &scoredRows{backend: b, rows: rows}
	if resident, ok := b.(device.Resident); ok {
		s.list = resident.List(rows)
	}
	return s
}

// pick returns their outputs on a device.Resident.
func (s *scoredRows) pick(outputs device.Matrix) device.Matrix {
	return s.backend.(device.Resident).Pick(outputs, s.list)
}

// read is ReadRows.
func (s *scoredRows) read(outputs device.Matrix) iter.Seq2[[]int32, []float32] {
	if s.list == nil {
		return ReadRows(s.backend, outputs, s.rows)
	}
	picked := s.pick(outputs)
	defer picked.Release()
	values := ReadAll(s.backend, picked).Values
	return func(yield func([]int32, []float32) bool) { yield(s.rows, values) }
}

// outputs returns theirs, given the global number of every row.
func (s *scoredRows) outputs(outputs device.Matrix, nodes []int32) Partial {
	p := Partial{Nodes: make([]int32, 0, len(s.rows)), Values: make([]float32, 0, len(s.rows)*outputs.Cols())}
	for rows, values := range s.read(outputs) {
		for _, row := range rows {
			p.Nodes = append(p.Nodes, nodes[row])
		}
		p.Values = append(p.Values, values...)
	}
	return p
}

// Narrowing divides a Decoder's work where a device.Resident can do the most of it. narrow, unless nil, takes
// over a model's outputs, and rest turns the few columns that it leaves into answers.
func Narrowing(b device.Backend, decoder Decoder) (narrow func(device.Matrix) device.Matrix, rest Decoder) {
	resident, isResident := b.(device.Resident)
	classes, classifies := decoder.(classDecoder)
	if !isResident || !classifies || classes.classes <= answerWidth {
		return nil, decoder
	}
	temperature := float32(classes.temperature())
	return func(logits device.Matrix) device.Matrix { return resident.Likeliest(logits, temperature) }, likeliestDecoder{}
}

// likeliestDecoder reads what device.Objectives.Likeliest returns.
type likeliestDecoder struct{}

func (likeliestDecoder) Width() int { return answerWidth }

func (likeliestDecoder) Decode(likeliest []float32) []float32 {
	answers := NewTable(len(likeliest)/2, answerWidth)
	for i := range int32(len(likeliest) / 2) {
		answers.Row(i)[Class], answers.Row(i)[Confidence] = likeliest[2*i], likeliest[2*i+1]
	}
	return answers.Values
}
