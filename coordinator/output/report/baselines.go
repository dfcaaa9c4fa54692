package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

func (r *Run) interval(e runfolder.Estimate) string {
	return r.metric().Bare(e.Low) + " to " + r.metric().Bare(e.High)
}

// headline names the test score by the run's metric.
func (r *Run) headline() string {
	for _, column := range r.columns(r.roles()[0]) {
		if column.Headline {
			return column.Name
		}
	}
	return "test " + r.metric().Title
}

// baselineTables has one table, or none for a run without a test score.
func (r *Run) baselineTables() []table {
	s := r.Summary
	if s.Teacher.TestScore == nil {
		return nil
	}
	t := table{Caption: "Confidence", Header: []string{"", r.headline(), "95% interval"}}
	if len(s.Baselines) > 0 {
		t.Caption, t.Header = "Baselines", append(t.Header, "teacher's lead (95% interval)", "method")
	}
	add := func(name string, score runfolder.Estimate, lead, method string) {
		t.add([]string{name, r.metric().Format(score.Value), r.interval(score), lead, method}[:len(t.Header)]...)
	}
	for _, m := range r.roles() {
		if m.TestScore != nil {
			add(m.name(), *m.TestScore, missing, describeModel(m.Model))
		}
	}
	for _, name := range s.Baselines.Ranked(s.Metric) {
		b := s.Baselines[name]
		add(name, b.TestScore, fmt.Sprintf("%s (%s)", r.metric().Signed(b.TeacherLead.Value), r.interval(b.TeacherLead)), b.Method)
	}
	return []table{t}
}

// baselineNotes says what the table lacks.
func (r *Run) baselineNotes() (notes []string) {
	s := r.Summary
	_, listed := s.Baselines["constant"]
	if !listed && s.Teacher.Test.Nodes > 0 && s.Graph.LabelType == graph.ClassLabel {
		notes = append(notes,
			"Always answering with the commonest class has a test accuracy of "+units.Percent(s.MajorityBaseline)+".")
	}
	for _, name := range slices.Sorted(maps.Keys(s.BaselinesLeftOut)) {
		notes = append(notes, fmt.Sprintf("The baseline %s is left out: %s.", name, s.BaselinesLeftOut[name]))
	}
	return notes
}

func (r *Run) baselineSection() section {
	s := section{Title: "Test score", Tables: r.baselineTables()}
	s.Text = "An interval allows for the luck of the test sample, not for that of the seed."
	baselines := r.Summary.Baselines
	if len(baselines) == 0 {
		return s
	}
	s.Title = "Against simpler answers"
	s.Text += " A lead is on the same test examples, and is clear when its interval lies above zero."
	names := baselines.Ranked(r.Summary.Metric)
	ofTeacher, ofBaselines := make([]float64, 1+len(names)), make([]float64, 1+len(names))
	ofTeacher[0] = r.metric().Plotted(r.Summary.Teacher.TestScore.Value)
	for i, name := range names {
		ofBaselines[1+i] = r.metric().Plotted(baselines[name].TestScore.Value)
	}
	s.Charts = []chart{{
		Title: r.metric().Axis("Teacher and baselines: " + r.headline()), Span: whole, kind: stackedBars,
		xNames: append([]string{"teacher"}, names...),
		Series: []series{{Colour: blue, points: heights(ofTeacher...)}, {Colour: slate, points: heights(ofBaselines...)}},
	}}
	return s
}
