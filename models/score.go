package models

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
)

// Scores measures answers as a run's summary does.
type Scores = runfolder.Scores

// Score measures the answers for some labelled nodes of a graph whose labels are numbered by the model's Classes.
// There is an answer for each of those nodes, in their order.
func (m *Model) Score(data *dataset.Graph, nodes []int32, answers []Answer) Scores {
	var table task.Table
	known := task.Rows{Targets: data.Targets.Select(nodes), Splits: slices.Repeat([]dataset.Split{dataset.Test}, len(nodes))}
	for i, answer := range answers {
		row := m.rowOf(answer)
		table.Width, table.Values = len(row), append(table.Values, row...)
		known.Labels = append(known.Labels, data.Labels[nodes[i]])
	}
	about := task.Data{Rows: known, Classes: m.Classes}
	if m.Scored() {
		about.PositiveClass = m.Classes[m.Positive]
	}
	evaluator := m.work().Evaluator(about)
	return evaluator.Measure(table, evaluator.In(dataset.Test))
}

// rowOf undoes answerOf.
func (m *Model) rowOf(answer Answer) []float32 {
	switch m.LabelType {
	case dataset.NumberLabel:
		return []float32{task.Amount: answer.Amount, task.Low: answer.Low, task.High: answer.High}
	case dataset.TagLabels:
		return task.NewTagAnswer(answer.Tagged.Probabilities, answer.Tagged.Tags)
	}
	return []float32{task.Class: float32(answer.Class), task.Confidence: answer.Confidence, task.Score: answer.Score}
}

// Probabilities appends the calibrated probability of each class, for one row of logits.
func (m *Model) Probabilities(list, logits []float32) []float32 {
	list = append(list, logits...)
	m.work().Decoder(m.Spec.Classes, m.calibration()).Decode(list[len(list)-len(logits):])
	return list
}
