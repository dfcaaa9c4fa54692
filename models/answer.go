package models

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
	"github.com/kerf-gnn/kerf/internal/task"
)

// AmountFit says how an output z becomes an amount: Gain·u for u = z·Deviation + Mean or, with a Knee, Gain·Knee·sinh(u),
// kept between Least and Most. The ends of its interval are those of z plus each of the Margins, without the Gain.
type AmountFit = task.AmountFit

// Answer is what a model says of one node. Which fields are set depends on Model.LabelType.
type Answer struct {
	Class      int32   // an index into Model.Classes
	Confidence float32 // the calibrated probability of Class
	Score      float32 // with two classes, that of the positive one

	// Amount is in the label's units, and nine in ten labels lie between Low and High.
	// Those two are NaN if the run had no validation nodes.
	Amount, Low, High float32

	Tagged *Tagged
}

// Tagged is an answer about tags.
type Tagged struct {
	Tags          []int32   // indices into Model.Classes, of those that reach their thresholds
	Probabilities []float32 // calibrated, of every tag
}

func (m *Model) work() task.Task { return task.For(task.OfModel(m.Task, m.Embeds), m.LabelType) }

func (m *Model) calibration() task.Calibration {
	return task.Calibration{
		Temperature: cmp.Or(m.Temperature, 1), Threshold: m.Threshold, Positive: int32(m.Positive),
		Thresholds: m.Thresholds, Amount: *cmp.Or(m.Amount, &AmountFit{}),
	}
}

func (m *Model) answerOf(row []float32) Answer {
	switch m.LabelType {
	case dataset.NumberLabel:
		return Answer{Amount: row[task.Amount], Low: row[task.Low], High: row[task.High]}
	case dataset.TagLabels:
		return Answer{Tagged: &Tagged{task.TagAnswer(row).Tags(), task.TagAnswer(row).Probabilities(nil)}}
	}
	return Answer{Class: int32(row[task.Class]), Confidence: row[task.Confidence], Score: row[task.Score]}
}

// Text writes an answer as a label is written: a class's name, an amount, or tags as a|b.
func (m *Model) Text(answer Answer) string {
	switch m.LabelType {
	case dataset.NumberLabel:
		return spreadsheet.Figure(answer.Amount)
	case dataset.TagLabels:
		return task.JoinTags(m.Classes, answer.Tagged.Tags)
	}
	return m.Classes[answer.Class]
}

// FigureNames names the numbers that go with each answer, as the columns of a table.
func (m *Model) FigureNames() []string {
	switch {
	case m.LabelType == dataset.NumberLabel:
		return []string{"low", "high"}
	case m.LabelType == dataset.TagLabels:
		return runfolder.ProbabilityColumns(m.Classes)
	case m.Scored():
		return []string{"confidence", "score"}
	}
	return []string{"confidence"}
}

// Figures returns those numbers.
func (m *Model) Figures(answer Answer) []float32 {
	switch {
	case m.LabelType == dataset.NumberLabel:
		return []float32{answer.Low, answer.High}
	case m.LabelType == dataset.TagLabels:
		return answer.Tagged.Probabilities
	case m.Scored():
		return []float32{answer.Confidence, answer.Score}
	}
	return []float32{answer.Confidence}
}

// Answers turns rows of logits into answers, by the calibration and the
// threshold that training chose.
func (m *Model) Answers(logits []float32) ([]Answer, error) {
	if err := m.CheckLogits(logits); err != nil {
		return nil, err
	}
	answers := make([]Answer, len(logits)/m.Spec.Classes)
	for row, answer := range m.EachAnswer(logits) {
		answers[row] = answer
	}
	return answers, nil
}

// CheckLogits refuses those that give no answers.
func (m *Model) CheckLogits(logits []float32) error {
	if err := m.CheckClassifies(); err != nil {
		return err
	}
	// The softmax divides logits by the temperature and takes their differences.
	largest := math.MaxFloat32 / 4 * min(cmp.Or(m.Temperature, 1), 1)
	for run := range scratch.Runs(logits) {
		if slices.ContainsFunc(run, func(logit float32) bool { return !(math.Abs(float64(logit)) <= largest) }) {
			return fault.Inputf("the logits overflow: some features or edge weights are far larger than any in training")
		}
	}
	return nil
}

// EachAnswer yields the Answers of logits that have passed CheckLogits, each with its row, and never holds them all.
func (m *Model) EachAnswer(logits []float32) iter.Seq2[int, Answer] {
	const valuesAtOnce = 1 << 13
	return func(yield func(int, Answer) bool) {
		classes, row := m.Spec.Classes, 0
		decoder := m.work().Decoder(classes, m.calibration())
		for chunk := range slices.Chunk(logits, max(valuesAtOnce/classes, 1)*classes) {
			scratch.Visit()
			for decoded := range slices.Chunk(decoder.Decode(slices.Clone(chunk)), decoder.Width()) {
				if !yield(row, m.answerOf(decoded)) {
					return
				}
				row++
			}
		}
	}
}

// Scored reports whether the model's answers have a Score.
func (m *Model) Scored() bool { return m.LabelType == dataset.ClassLabel && m.Spec.Classes == 2 }
