package runfolder

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kerf-gnn/kerf/internal/metric"
)

// Baselines holds simple ways to answer, by name.
type Baselines map[string]Baseline

// Baseline is one of them, beside the teacher on the same test examples.
type Baseline struct {
	Method string `json:"method"` // in a few words
	Test   Scores `json:"test"`
	// TestScore is by the run's metric, and TeacherLead is by how much the teacher's is better.
	TestScore   Estimate `json:"test_score"`
	TeacherLead Estimate `json:"teacher_lead"`
	// Floor says that the teacher starts from it.
	Floor bool `json:"floor,omitempty"`
}

// Estimate is a figure and its 95% confidence interval, which allows for the luck of the test sample alone.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// NewEstimate takes the fields in their order.
func NewEstimate(value, low, high float64) Estimate { return Estimate{value, low, high} }

// Ranked returns the names, the best by a metric first.
func (b Baselines) Ranked(by string) []string {
	merit := metric.Of(by).Merit
	return slices.SortedFunc(maps.Keys(b), func(x, y string) int {
		return cmp.Or(cmp.Compare(merit(b[y].TestScore.Value), merit(b[x].TestScore.Value)), cmp.Compare(x, y))
	})
}
