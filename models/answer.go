package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/task"
)

// Answer is what a model says of one node.
type Answer struct {
	Class      int32   // an index into Model.Classes
	Confidence float32 // the calibrated probability of Class
	Score      float32 // with two classes, that of the positive one
}

// Answers turns rows of logits into answers, by the calibration and the
// threshold that training chose.
func (m *Model) Answers(logits []float32) ([]Answer, error) {
	const valuesAtOnce = 1 << 13
	if err := m.CheckClassifies(); err != nil {
		return nil, err
	}
	classes, temperature := m.Spec.Classes, cmp.Or(m.Temperature, 1)
	// The softmax divides logits by the temperature and takes their differences.
	largest := math.MaxFloat32 / 4 * min(temperature, 1)
	if slices.ContainsFunc(logits, func(logit float32) bool { return !(math.Abs(float64(logit)) <= largest) }) {
		return nil, fault.Inputf("the logits overflow: some features or edge weights are far larger than any in training")
	}
	answers := make([]Answer, 0, len(logits)/classes)
	calibration := task.Calibration{Temperature: temperature, Threshold: m.Threshold, Positive: int32(m.Positive)}
	decoder := task.Of(task.OfModel(m.Task, m.Embeds)).Decoder(classes, calibration)
	for chunk := range slices.Chunk(logits, max(valuesAtOnce/classes, 1)*classes) {
		for row := range slices.Chunk(decoder.Decode(slices.Clone(chunk)), decoder.Width()) {
			answers = append(answers, Answer{int32(row[task.Class]), row[task.Confidence], row[task.Score]})
		}
	}
	return answers, nil
}

// Scored reports whether the model's answers have a Score.
func (m *Model) Scored() bool { return m.Spec.Classes == 2 }
