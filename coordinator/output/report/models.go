package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

// maxMatrixClasses is the most classes whose confusion matrix can be read. With
// more, the commonest mistakes are listed.
const maxMatrixClasses = 50

// maxListedClasses bounds the table of recalls; summary.json has them all.
const maxListedClasses = 500

func epochTime(m *runfolder.Model) string {
	if m.Epochs == 0 {
		return missing
	}
	return units.Duration(m.EpochSeconds)
}

// nodes returns what they are to the user.
func (r *Run) nodes() string { return r.Summary.Graph.Noun() + "s" }

func (r *Run) modelSection() section {
	s := section{Title: "Teacher", Tables: []table{r.scoreTable(), r.inferenceTable()}}
	if r.Summary.Teacher.Test.Nodes > 0 {
		s.Text = fmt.Sprintf("Scores are those of the epoch with the best validation %s.", r.metric().Title)
	}
	teacher, student := r.Summary.Teacher, r.Summary.Student
	if student == nil {
		return s
	}
	s.Title = "Teacher against student"
	by, teacherScore := r.yardstick(), r.testScore(teacher)
	if held := student.Withheld; held != nil {
		onTheSame, _, _ := held.Figures()
		teacherScore = &onTheSame
	}
	pair := func(title string, scale, ofTeacher, ofStudent float64) chart {
		return chart{Title: title, Span: quarter, kind: stackedBars, xNames: []string{"teacher", "student"}, Series: []series{
			{Colour: blue, points: heights(scale*ofTeacher, 0)}, {Colour: orange, points: heights(0, scale*ofStudent)},
		}}
	}
	s.Charts = []chart{
		pair(by.Axis("Test "+by.Title), 1, barHeight(by, teacherScore), barHeight(by, r.testScore(student))),
		pair("File size (KiB)", 1.0/1024, float64(teacher.Bytes), float64(student.Bytes)),
		pair("Latency, all "+r.nodes()+" (ms)", 1000, teacher.InferenceSeconds, student.InferenceSeconds),
		pair("Inference memory (MiB)", 1, teacher.InferenceMiB, student.InferenceMiB),
	}
	return s
}

func (r *Run) scoreTable() table {
	t := table{Caption: "Scores"}
	if positive := r.Summary.Graph.PositiveClass; positive != "" {
		t.Caption += fmt.Sprintf(", with %.40q as the positive class", positive)
	}
	for _, m := range r.roles() {
		header, row := []string{"", "model", "parameters"}, []string{m.name(), describeModel(m.Model), count(m.Parameters)}
		for _, column := range r.columns(m) {
			header, row = append(header, column.Name), append(row, cmp.Or(column.Text, missing))
		}
		best := "from another run"
		if m.Epochs > 0 {
			best = fmt.Sprintf("%d of %d", m.BestEpoch, m.Epochs)
		}
		t.Header = slices.Concat(header, []string{"best epoch", "epoch time"})
		t.add(append(row, best, epochTime(m.Model))...)
	}
	return t
}

func (r *Run) inferenceTable() table {
	t := table{Caption: "Inference", Header: []string{"", "file", "latency", "memory"}}
	if r.Summary.Graph.LabelType == graph.ClassLabel {
		t.Header = append(t.Header, "threshold", "calibration temperature")
	}
	digits := func(value float64) string { return fmt.Sprintf("%.3g", value) }
	for _, m := range r.roles() {
		t.add([]string{
			m.name(), units.Bytes(m.Bytes), units.Duration(m.InferenceSeconds), units.Mebibytes(m.InferenceMiB),
			unlessZero(digits, m.Threshold), unlessZero(digits, m.Temperature),
		}[:len(t.Header)]...)
	}
	return t
}

func (r *Run) className(class int) string {
	if names := r.Summary.Graph.ClassNames; class < len(names) {
		return names[class]
	}
	return count(class)
}

func (r *Run) classSection() section {
	s := section{Title: "Classes"}
	roles := r.roles()
	last := roles[len(roles)-1]
	if r.Summary.Graph.LabelType != graph.ClassLabel || len(last.Test.Recall) == 0 || last.Test.Nodes == 0 {
		return s
	}
	switch confusion := last.Test.Confusion; {
	case len(confusion) > maxMatrixClasses:
		s.Tables = append(s.Tables, r.mistakeTable(last))
	case len(confusion) > 0:
		s.Tables = append(s.Tables, r.confusionTable(last))
	}
	s.Tables = append(s.Tables, r.recallTable("%s"))
	return s
}

func (r *Run) confusionTable(model role) table {
	t := table{
		Caption: fmt.Sprintf("The %s's confusion matrix on test %s: a row for each true class, a column for each answer", model.name(), r.nodes()),
		Header:  []string{""}, Matrix: true,
	}
	for class, answers := range model.Test.Confusion {
		t.Header = append(t.Header, r.className(class))
		row, nodes := []cell{{Text: r.className(class)}}, graph.Sum(answers)
		for answer, times := range answers {
			var shown cell
			if times > 0 {
				shown = cell{Text: count(times), Shade: float64(times) / float64(nodes), Strong: answer == class}
			}
			row = append(row, shown)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (r *Run) mistakeTable(model role) table {
	type mistake struct{ class, answer, times int }
	var mistakes []mistake
	for class, answers := range model.Test.Confusion {
		for answer, times := range answers {
			if times > 0 && answer != class {
				mistakes = append(mistakes, mistake{class, answer, times})
			}
		}
	}
	slices.SortStableFunc(mistakes, func(a, b mistake) int { return cmp.Compare(b.times, a.times) })
	t := table{
		Caption: fmt.Sprintf("The %s's commonest mistakes on test %s", model.name(), r.nodes()),
		Header:  []string{"true class", "answer", r.nodes()},
	}
	for _, m := range mistakes[:min(len(mistakes), foldedRows)] {
		t.add(r.className(m.class), r.className(m.answer), count(m.times))
	}
	return t
}

// recallTable writes the classes' names with a format.
func (r *Run) recallTable(format string) table {
	classes := len(r.Summary.Teacher.Test.Recall)
	t := table{Caption: "Recall on test " + r.nodes(), Header: []string{"class"}, Folded: classes > foldedRows}
	if classes > maxListedClasses {
		t.Caption += fmt.Sprintf(", for the first %d classes", maxListedClasses)
	}
	for class := range min(classes, maxListedClasses) {
		t.add(fmt.Sprintf(format, r.className(class)))
	}
	for _, model := range r.roles() {
		t.Header = append(t.Header, model.name())
		scores := model.Test
		for class := range t.Rows {
			shown := cell{Text: missing}
			switch {
			case class >= len(scores.Recall):
			case class >= len(scores.Confusion):
				shown.Text = units.Percent(scores.Recall[class])
			case graph.Sum(scores.Confusion[class]) > 0:
				shown.Text = units.Percent(scores.Recall[class]) + " of " + count(graph.Sum(scores.Confusion[class]))
			}
			t.Rows[class] = append(t.Rows[class], shown)
		}
	}
	return t
}
