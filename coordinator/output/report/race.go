package report

import (
	"strconv"
)

func (r *Run) raceSection() section {
	s := r.Summary
	if s.Trials == nil {
		return section{}
	}
	trials := table{
		Header:  []string{"trial", "model", "dropout", "learning rate", "parameters", "epochs", "validation " + r.metric().Title},
		Caption: "Trials", Folded: len(s.Trials) > foldedRows,
	}
	for _, t := range s.Trials {
		score := r.metric().Format(t.ValMetric)
		if t.Diverged {
			score = "diverged"
		}
		row := trials.add(strconv.Itoa(t.Number), t.Describe(), t.Settings["dropout"], t.Settings["lr"], count(t.Parameters), count(t.Epochs), score)
		for i := range row {
			row[i].Strong = t.Chosen
		}
	}
	return section{
		Title: "How the teacher was chosen",
		Text: "Trials were judged on validation data alone, and those behind were stopped early. " +
			"So the winner's validation score is a little flattering, and its test score is not.",
		Tables: []table{trials},
	}
}
