package dataset

// Encoding says how a table's columns become features. It is fitted once and
// stored with the model, so that new tables are treated identically.
type Encoding struct {
	Version int `json:"version"`

	// The columns that had a role in training. None of them is ever a feature.
	IDColumn     string `json:"id_column,omitempty"`
	LabelColumn  string `json:"label_column,omitempty"`
	SourceColumn string `json:"source_column,omitempty"`
	TargetColumn string `json:"target_column,omitempty"`
	WeightColumn string `json:"weight_column,omitempty"`
}
