package dataset

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// encodingVersion rises when a stored Encoding would give other features.
const encodingVersion = 1

// Encoding says how a table's columns become features. It is fitted once and
// stored with the model, so that new tables are treated identically.
type Encoding struct {
	Version int `json:"version"`

	// The columns that had a role in training. None of them is ever a feature.
	IDColumn     string `json:"id_column,omitempty"`
	LabelColumn  string `json:"label_column,omitempty"`
	SplitColumn  string `json:"split_column,omitempty"`
	SourceColumn string `json:"source_column,omitempty"`
	TargetColumn string `json:"target_column,omitempty"`
	WeightColumn string `json:"weight_column,omitempty"`
	// Kinds are those of the sources and of the targets, if they differ.
	Kinds []NodeKind `json:"kinds,omitempty"`
	// EdgesAsGiven says that training accepted edges that look like a mistake, so prediction does too.
	EdgesAsGiven bool `json:"edges_as_given,omitempty"`
	// Unlabelled are the words that meant no class, other than those that can be none among numbers.
	Unlabelled []string `json:"unlabelled,omitempty"`
	// Unused are the other columns that did not become features.
	Unused []string `json:"unused,omitempty"`

	// Time is nil unless the graph was built as of each node's time.
	Time *Timing `json:"time,omitempty"`

	// Columns give the features, one after another.
	Columns []Column `json:"columns"`
}

// Width returns the number of features.
func (e *Encoding) Width() int {
	width := 0
	for i := range e.Columns {
		width += e.Columns[i].Width
	}
	return width
}

// Fingerprint tells encodings that give different features or edges apart. It
// is 0 for features that are the data's own numbers, in a graph without times.
func (e *Encoding) Fingerprint() int32 {
	if !e.transforms() && e.Timing() == nil {
		return 0
	}
	described, _ := json.Marshal(e.Columns) // they came from JSON, or are about to be stored as it
	if e.Time != nil {
		described = fmt.Append(described, "time", e.Time.Kind, e.Time.Directed)
	}
	return int32(crc32.ChecksumIEEE(described)>>1 | 1)
}

// transforms reports whether any feature is not the number that the data gave.
func (e *Encoding) transforms() bool {
	return e != nil && slices.ContainsFunc(e.Columns, func(c Column) bool { return !c.verbatim() })
}

func (e *Encoding) featureless() bool {
	return e != nil && len(e.Columns) == 1 && e.Columns[0].Kind == KindRandom
}

func (e *Encoding) validate() error {
	if e.Version != encodingVersion {
		return fault.Inputf("the model's feature encoding has version %d, but this Kerf reads version %d", e.Version, encodingVersion)
	}
	if e.Kinds != nil && len(e.Kinds) != 2 {
		return fault.Inputf("the model's feature encoding is damaged at its kinds of node")
	}
	if len(e.Columns) == 0 {
		return fault.Inputf("the model's feature encoding has no columns")
	}
	total := 0
	for i := range e.Columns {
		c := &e.Columns[i]
		if total += c.Width; !c.valid() || total > MaxFeatures {
			return fault.Inputf("the model's feature encoding is damaged at column %q", c.Name)
		}
	}
	return nil
}

// EncodeNode returns the features of one new node, as a dense matrix of one
// row. values holds its cells by column name, as encoding/json decodes them:
// text, numbers, booleans, lists, and nil for a missing value. What came from
// an .npy or a JSON file in training goes under the name "features".
func (e *Encoding) EncodeNode(id string, values map[string]any) (Features, error) {
	if err := e.validate(); err != nil {
		return Features{}, err
	}
	given := &table.Table{Names: slices.Sorted(maps.Keys(values))}
	known := make([]bool, len(given.Names))
	row := Features{Cols: e.Width(), Offsets: []int32{0}}
	coders := e.coders()
	for i := range coders {
		coder, cell := &coders[i], id
		if coder.Kind == KindRandom && id == "" {
			return Features{}, fault.Inputf("the model makes a node's features from its id, so the node needs one")
		} else if coder.Kind != KindRandom {
			at := given.Find(coder.Name)
			if at < 0 {
				return Features{}, fault.Inputf("the node has no column %q; give null for a missing value", coder.Name)
			}
			known[at], cell = true, cellOf(values[given.Names[at]])
		}
		coder.findOrder([]string{cell})
		if err := coder.encode(&row, cell); err != nil {
			return Features{}, fault.Inputf("column %q: %.60q %w", coder.Name, cell, err)
		}
	}
	for _, name := range append([]string{e.IDColumn, e.LabelColumn, e.SplitColumn}, e.Unused...) {
		if at := given.Find(name); at >= 0 {
			known[at] = true
		}
	}
	if at := slices.Index(known, false); at >= 0 {
		return Features{}, fault.Inputf("the model was trained without a column %q", given.Names[at])
	}
	row.EndRow()
	return row.ToDense(), nil
}

// cellOf writes a value as a table would hold it.
func cellOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return strings.TrimSpace(value)
	case json.Number: // a code may have more digits than a float64 holds
		if number, err := value.Float64(); err == nil && !isWhole(value.String()) {
			return cellOf(number)
		}
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(text)
}
