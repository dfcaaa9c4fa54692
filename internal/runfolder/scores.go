package runfolder

import (
	"encoding/json"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/units"
)

// Scores measures the answers for one set of labelled nodes.
type Scores struct {
	Nodes    int       `json:"nodes"`
	Accuracy float64   `json:"accuracy"`
	MacroF1  float64   `json:"macro_f1"` // of classes or tags
	Recall   []float64 `json:"recall"`   // per class
	// ROCAUC and PRAUC are set when there are two classes and both occur.
	ROCAUC *float64 `json:"roc_auc,omitempty"`
	PRAUC  *float64 `json:"pr_auc,omitempty"`
	// Confusion[label][answer] counts nodes.
	Confusion [][]int `json:"confusion,omitempty"`

	// These are set for a number. Coverage is the share of the labels that lie in their intervals.
	R2       *float64 `json:"r2,omitempty"`
	MAE      *float64 `json:"mae,omitempty"`
	RMSE     *float64 `json:"rmse,omitempty"`
	Coverage *float64 `json:"coverage,omitempty"`

	// These are set for tags. AP is the mean average precision of those that occur.
	AP      *float64    `json:"ap,omitempty"`
	MicroF1 *float64    `json:"micro_f1,omitempty"`
	Tags    []TagScores `json:"tags,omitempty"`

	// NDCG is set for the lists of some sources. Recall then has one value, which JSON holds as a number.
	NDCG *float64 `json:"ndcg,omitempty"`
}

// TagScores measures the answers about one tag.
type TagScores struct {
	Nodes     int     `json:"nodes"` // that have it
	AP        float64 `json:"ap"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// Percent writes a share of the scored nodes, or nothing if there are none.
func (s Scores) Percent(share float64) string {
	if s.Nodes == 0 {
		return ""
	}
	return units.Percent(share)
}

// By returns the figure that a value of --metric names, or nil if it was not measured.
func (s Scores) By(metric string) *float64 {
	if s.Nodes == 0 {
		return nil
	}
	return map[string]*float64{
		"accuracy": &s.Accuracy, "f1": &s.MacroF1, "auc": s.ROCAUC, "pr-auc": s.PRAUC,
		"r2": s.R2, "mae": s.MAE, "rmse": s.RMSE, "ap": s.AP, "recall": s.listRecall(), "ndcg": s.NDCG,
	}[metric]
}

func (s Scores) listRecall() *float64 {
	if s.NDCG == nil || len(s.Recall) == 0 {
		return nil
	}
	return &s.Recall[0]
}

// Yardstick names the metric by which parts and runs are set side by side: accuracy if there are classes, else the run's.
func Yardstick(labels graph.LabelType, metric string) string {
	if labels == graph.ClassLabel {
		return "accuracy"
	}
	return metric
}

// Yardstick returns the run's.
func (s *Summary) Yardstick() string { return Yardstick(s.Graph.LabelType, s.Metric) }

// Where there are no classes, their figures are left out and not written as zeros.
// A field of type omitted hides the one of its name in an embedded struct.
type omitted *struct{}

func (s Scores) classless() bool { return s.R2 != nil || s.AP != nil || s.NDCG != nil }

// MarshalJSON implements json.Marshaler.
func (s Scores) MarshalJSON() ([]byte, error) {
	type plain Scores
	if !s.classless() {
		return json.Marshal(plain(s))
	}
	shown := struct {
		plain
		Accuracy omitted  `json:"accuracy,omitempty"`
		Recall   *float64 `json:"recall,omitempty"`
		MacroF1  *float64 `json:"macro_f1,omitempty"`
	}{plain: plain(s), Recall: s.listRecall()}
	if s.AP != nil {
		shown.MacroF1 = &s.MacroF1
	}
	return json.Marshal(shown)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scores) UnmarshalJSON(text []byte) error {
	type plain Scores
	read := struct {
		*plain
		Recall json.RawMessage `json:"recall"`
	}{plain: (*plain)(s)}
	if err := json.Unmarshal(text, &read); err != nil || read.Recall == nil {
		return err
	}
	if s.NDCG == nil {
		return json.Unmarshal(read.Recall, &s.Recall)
	}
	s.Recall = make([]float64, 1)
	return json.Unmarshal(read.Recall, &s.Recall[0])
}

// MarshalJSON implements json.Marshaler.
func (m *Model) MarshalJSON() ([]byte, error) {
	type plain Model
	if !m.Val.classless() && !m.Test.classless() {
		return json.Marshal((*plain)(m))
	}
	return json.Marshal(struct {
		*plain
		ValAccuracy  omitted `json:"val_accuracy,omitempty"`
		TestAccuracy omitted `json:"test_accuracy,omitempty"`
	}{plain: (*plain)(m)})
}

// MarshalJSON implements json.Marshaler.
func (s *Summary) MarshalJSON() ([]byte, error) {
	type plain Summary
	if s.Graph.LabelType == graph.ClassLabel {
		return json.Marshal((*plain)(s))
	}
	return json.Marshal(struct {
		*plain
		MajorityBaseline omitted `json:"majority_baseline,omitempty"`
	}{plain: (*plain)(s)})
}
