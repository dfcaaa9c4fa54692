package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/plotter"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

// describeLabels says what is learnt, for the first line of a report.
func describeLabels(g runfolder.Graph) string {
	switch {
	case g.LabelType == graph.NumberLabel:
		return fmt.Sprintf("the number %.60q", g.Number)
	case g.LabelType == graph.TagLabels:
		return count(len(g.Tags)) + " tags"
	case g.LabelType == graph.PairLabels:
		return g.LabelType.Describe(0)
	case g.Classes == 0:
		return "no labels"
	}
	return count(g.Classes) + " classes"
}

// amounts is a test node's label, and the answers of the teacher and the student.
type amounts struct {
	label   float64
	answers [2]float64
}

// readAmounts returns those of some test nodes, evenly spaced, if the label is a number.
func readAmounts(folder runfolder.Folder, s *runfolder.Summary) (sample []amounts) {
	const mostDots = 500
	if s.Graph.LabelType != graph.NumberLabel {
		return nil
	}
	stride, seen := 1+s.Graph.TestNodes/mostDots, 0
	number := func(cell string) float64 {
		value, _ := strconv.ParseFloat(cell, 64) // empty without a student
		return value
	}
	// A run whose predictions were removed has all of its report but this picture.
	_ = folder.ReadPredictions(func(row runfolder.Prediction) error {
		if row.Split == graph.Test.String() {
			if seen%stride == 0 {
				sample = append(sample, amounts{number(row.Label), [2]float64{number(row.Teacher), number(row.Student)}})
			}
			seen++
		}
		return nil
	})
	return sample
}

func (r *Run) amountSection() section {
	s := section{Title: "Predicted against true", Text: "Each dot is a test " + r.Summary.Graph.Noun() + ". A perfect answer lies on the line."}
	if len(r.amounts) == 0 {
		return s
	}
	if nodes := r.Summary.Graph.TestNodes; len(r.amounts) < nodes {
		s.Text += fmt.Sprintf(" These are %s of the %s.", count(len(r.amounts)), count(nodes))
	}
	place, scale := func(value float64) float64 { return value }, ""
	if r.Summary.Graph.LongTail {
		place, scale = r.logarithm()
	}
	for i, model := range r.roles() {
		var points plotter.XYs
		for _, node := range r.amounts {
			points = append(points, plotter.XY{X: place(node.label), Y: place(node.answers[i])})
		}
		s.Charts = append(s.Charts, chart{
			Title: fmt.Sprintf("The %s's answer%s", model.name(), scale), Span: half, kind: dots,
			xLabel: "true value" + scale, Series: []series{{Colour: model.colour, points: points}},
		})
	}
	return s
}

// logarithm returns one that every amount has, and its name.
func (r *Run) logarithm() (func(float64) float64, string) {
	lacksOne := func(a amounts) bool { return a.label <= 0 || slices.Min(a.answers[:len(r.roles())]) <= 0 }
	if !slices.ContainsFunc(r.amounts, lacksOne) {
		return math.Log10, " (log₁₀)"
	}
	return func(value float64) float64 { return math.Copysign(math.Log10(1+math.Abs(value)), value) }, " (log₁₀ of 1 more)"
}

// maxDrawnTags are the commonest, and get a bar each.
const maxDrawnTags = 40

func (r *Run) tagSection() section {
	s := section{
		Title: "Tags",
		Text: "Average precision measures a tag's ranking of the test " + r.nodes() + "; by chance it is the tag's share of them. " +
			"Precision and recall are at the threshold that the validation " + r.nodes() + " chose.",
	}
	names, teacher := r.Summary.Graph.Tags, r.Summary.Teacher.Test
	if len(teacher.Tags) == 0 || len(teacher.Tags) != len(names) {
		return s
	}
	tags := slices.DeleteFunc(graph.Span(0, len(names)), func(tag int32) bool { return teacher.Tags[tag].Nodes == 0 })
	if len(tags) == 0 {
		return s
	}
	slices.SortStableFunc(tags, func(a, b int32) int { return cmp.Compare(teacher.Tags[b].Nodes, teacher.Tags[a].Nodes) })
	tags = tags[:min(len(tags), maxListedClasses)]
	drawn := tags[:min(len(tags), maxDrawnTags)]
	c := chart{Title: "Average precision (%), the commonest tag first", Span: whole, kind: bars, xLabel: "tag"}
	for _, tag := range drawn {
		c.xNames = append(c.xNames, fmt.Sprintf("%.14s", names[tag]))
	}
	t := table{Caption: "Each tag on the test " + r.nodes(), Header: []string{"tag", r.nodes()}, Folded: len(tags) > foldedRows}
	for _, tag := range tags {
		t.add(names[tag], count(teacher.Tags[tag].Nodes))
	}
	for _, model := range r.roles() {
		scores := model.Test.Tags
		if len(scores) != len(names) {
			continue
		}
		c.Series = append(c.Series, column(model.name(), model.colour, drawn, func(tag int32) float64 { return 100 * scores[tag].AP }))
		t.Header = append(t.Header, model.name()+"'s average precision", "precision", "recall")
		for row, tag := range tags {
			for _, share := range []float64{scores[tag].AP, scores[tag].Precision, scores[tag].Recall} {
				t.Rows[row] = append(t.Rows[row], cell{Text: units.Percent(share)})
			}
		}
	}
	chance := func(tag int32) float64 { return 100 * float64(teacher.Tags[tag].Nodes) / float64(teacher.Nodes) }
	c.Series = append(c.Series, column("chance", grey, drawn, chance))
	s.Charts, s.Tables = []chart{c}, []table{t}
	return s
}
