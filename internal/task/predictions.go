package task

import (
	"strconv"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// wording is how a type of label reads in predictions.csv.
type wording struct {
	answer func(answer []float32) string
	// fill sets a row's figures from the last model's answer, and figures names their columns.
	fill    func(row *runfolder.Prediction, answer []float32)
	figures []string
}

// LabelText returns a node's label as predictions.csv has it.
func (d Data) LabelText(node int32) string {
	switch {
	case d.Labels[node] == graph.Unlabelled:
		return ""
	case d.Targets.Type() == graph.NumberLabel:
		return spreadsheet.Label(d.Targets.Numbers[node])
	case d.Targets.Type() == graph.TagLabels:
		return JoinTags(d.Classes, d.Targets.TagsOf(node))
	}
	return d.Classes[d.Labels[node]]
}

// writePredictions is the Evaluator.Write of every supervised task.
func (d Data) writePredictions(folder runfolder.Folder, teacher, student Table, w wording) error {
	return folder.WritePredictions(func(yield func(runfolder.Prediction) bool) {
		for node := range int32(len(d.Labels) - d.Others) {
			answer := teacher.Row(node)
			row := runfolder.Prediction{Part: int(d.Parts[node]), Split: d.Splits[node].String(), Teacher: w.answer(answer)}
			row.Kind, row.Node = graph.SplitID(d.ID(int(node)), d.Sets != nil)
			row.OfRow, row.Label = d.OfRows, d.LabelText(node)
			if d.Keyed {
				row.Key, row.Node = row.Node, strconv.Itoa(int(node))
			}
			if student.Values != nil {
				answer = student.Row(node)
				row.Student = w.answer(answer)
			}
			w.fill(&row, answer)
			if !yield(row) {
				return
			}
		}
	}, w.figures)
}
