// Package columns decides what becomes of each column of a table, and turns its cells into features, the same way
// in training and in prediction.
package columns

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// EncodingVersion rises when a stored Encoding would give other features.
const EncodingVersion = 1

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
	// LabelType is what the label column held.
	LabelType graph.LabelType `json:"label_type,omitempty"`
	// Unlabelled are the words that meant no class, other than those that can be none among numbers.
	Unlabelled []string `json:"unlabelled,omitempty"`
	// Unused are the other columns that did not become features.
	Unused []string `json:"unused,omitempty"`

	// Pairs is nil unless the edges were pairs to rank.
	Pairs *PairColumns `json:"pairs,omitempty"`
	// Time is nil unless the graph was built as of each node's time.
	Time *Timing `json:"time,omitempty"`

	// Columns give the features, one after another.
	Columns []Column `json:"columns"`
	// Edges is nil unless columns of the edges give features, after those of the Columns.
	Edges *EdgeEncoding `json:"edges,omitempty"`
	// Onward is nil unless a summary of the neighbours' edges follows those.
	Onward *history.Summary `json:"onward,omitempty"`
	// Rows is nil unless the nodes are the rows of a table of edges, which then has the Columns.
	Rows *RowEncoding `json:"rows,omitempty"`
	// Database is nil unless the data was several tables, which then have the columns.
	Database *DatabaseEncoding `json:"database,omitempty"`
	// Graph is nil unless features that are made from the edges follow those of the columns.
	Graph *GraphFeatures `json:"graph,omitempty"`
}

// Width returns the number of features that the tables give: all but those of Graph.
func (e *Encoding) Width() int {
	ofTables, _ := e.Database.width()
	return e.ownWidth() + e.Edges.Width() + e.Onward.Width() + e.Rows.Width() + ofTables
}

// HistoryWidth returns how many of those, the last, sum up other rows than a node's own. It may be called on nil.
func (e *Encoding) HistoryWidth() int {
	if e == nil {
		return 0
	}
	_, ofTables := e.Database.width()
	return e.Edges.Width() + e.Onward.Width() + e.Rows.HistoryWidth() + ofTables
}

func (e *Encoding) sumsUpRows() bool { return e.Edges != nil || e.Rows != nil || e.Database != nil }

func (e *Encoding) ownWidth() int {
	width := 0
	for i := range e.Columns {
		width += e.Columns[i].Width
	}
	return width
}

// Fingerprint tells encodings that give different features or edges apart. It
// is 0 for features that are the data's own numbers, in a graph without times.
func (e *Encoding) Fingerprint() int32 {
	if !e.Transforms() && e.Timing() == nil && e.FromGraph() == nil {
		return 0
	}
	described, _ := json.Marshal(e.Columns) // they came from JSON, or are about to be stored as it
	if e.Time != nil {
		described = fmt.Append(described, "time", e.Time.Kind, e.Time.Directed)
	}
	if e.sumsUpRows() {
		more, _ := json.Marshal([]any{e.Edges, e.Rows})
		described = append(described, more...)
	}
	if e.Onward != nil {
		described = fmt.Append(described, *e.Onward)
	}
	if e.Database != nil {
		more, _ := json.Marshal(e.Database)
		described = append(described, more...)
	}
	if e.Graph != nil {
		described = fmt.Append(described, *e.Graph)
	}
	return int32(crc32.ChecksumIEEE(described)>>1 | 1)
}

// NeedsFormat2 reports whether a reader of format 1 would make another graph of the tables. It may be called on nil.
func (e *Encoding) NeedsFormat2() bool {
	return e != nil && (e.Time != nil || e.Kinds != nil || e.Graph != nil || e.sumsUpRows() ||
		slices.ContainsFunc(e.Columns, func(c Column) bool { return c.Kind == KindWords || c.Kind == KindSet }))
}

// Transforms reports whether any feature is not the number that the data gave.
func (e *Encoding) Transforms() bool {
	return e != nil && (e.sumsUpRows() || e.Onward != nil || slices.ContainsFunc(e.Columns, func(c Column) bool { return !c.verbatim() }))
}

// Featureless reports whether the features are made from the edges or the ids alone. It may be called on nil.
func (e *Encoding) Featureless() bool {
	return e != nil && !e.sumsUpRows() && !slices.ContainsFunc(e.Columns, func(c Column) bool { return c.Kind != KindRandom })
}

// Validate refuses an encoding that is damaged or of another version.
func (e *Encoding) Validate() error {
	if e.Version != EncodingVersion {
		return fault.Inputf("the model's feature encoding has version %d, but this Kerf reads version %d", e.Version, EncodingVersion)
	}
	if e.Kinds != nil && len(e.Kinds) != 2 {
		return fault.Inputf("the model's feature encoding is damaged at its kinds of node")
	}
	if e.Graph != nil && !e.Graph.valid(e.Database != nil) {
		return fault.Inputf("the model's feature encoding is damaged at its features from the edges")
	}
	if e.Rows != nil && !e.Rows.valid(e.ownWidth()) || e.Edges != nil && !e.Edges.valid(e.ownWidth()) {
		return fault.Inputf("the model's feature encoding is damaged at the columns of its edges")
	}
	if e.Onward != nil && (e.Time == nil || !e.Onward.Valid() || e.Onward.Contrasts) {
		return fault.Inputf("the model's feature encoding is damaged at the summary of its neighbours' edges")
	}
	if e.Database != nil && !e.Database.valid() {
		return fault.Inputf("the model's feature encoding is damaged at its tables")
	}
	if len(e.Columns) == 0 && e.Graph == nil && !e.sumsUpRows() {
		return fault.Inputf("the model's feature encoding has no columns")
	}
	total := 0
	for i := range e.Columns {
		c := &e.Columns[i]
		total += c.Width
		if !c.valid() || total > arrays.MaxFeatures {
			return fault.Inputf("the model's feature encoding is damaged at column %q", c.Name)
		}
	}
	return nil
}

// EncodeNode returns the features that the columns give one new node, as a dense matrix of one
// row. values holds its cells by column name, as encoding/json decodes them:
// text, numbers, booleans, lists, and nil for a missing value. What came from
// an .npy or a JSON file in training goes under the name "features".
func (e *Encoding) EncodeNode(id string, values map[string]any) (graph.Features, error) {
	if err := e.Validate(); err != nil {
		return graph.Features{}, err
	}
	given := &table.Table{Names: slices.Sorted(maps.Keys(values))}
	known := make([]bool, len(given.Names))
	row := graph.Features{Cols: e.ownWidth(), Offsets: []int32{0}}
	coders := e.coders()
	for i := range coders {
		coder, cell := &coders[i], id
		if coder.Kind == KindRandom && id == "" {
			return graph.Features{}, fault.Inputf("the model makes a node's features from its id, so the node needs one")
		} else if coder.Kind != KindRandom {
			at := given.Find(coder.Name)
			if at < 0 {
				return graph.Features{}, fault.Inputf("the %s has no column %q; give null for a missing value", e.Noun(), coder.Name)
			}
			known[at], cell = true, cellOf(values[given.Names[at]])
		}
		coder.findOrder([]string{cell})
		if err := coder.encode(&row, cell); err != nil {
			return graph.Features{}, fault.Inputf("column %q: %.60q %w", coder.Name, cell, err)
		}
	}
	for _, name := range append([]string{e.IDColumn, e.LabelColumn, e.SplitColumn}, e.Unused...) {
		if at := given.Find(name); at >= 0 {
			known[at] = true
		}
	}
	if at := slices.Index(known, false); at >= 0 {
		return graph.Features{}, fault.Inputf("the model was trained without a column %q", given.Names[at])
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

// NodeKind is one of two kinds of node: that of the edges' sources, or that of their targets.
type NodeKind struct {
	Name string `json:"name"`
	// Listed says that the table of nodes has the rows of this kind. Otherwise the edges name its nodes.
	Listed bool `json:"listed,omitempty"`
	// Twin is as in graph.NodeSet.
	Twin bool `json:"twin,omitempty"`
}

// HasKinds reports whether the nodes are of two kinds, so that their ids are KIND:ID. It may be called on nil.
func (e *Encoding) HasKinds() bool { return e != nil && e.Kinds != nil }

// HasTwins reports whether the second kind is the first one again, as targets. It may be called on nil.
func (e *Encoding) HasTwins() bool {
	return e != nil && slices.ContainsFunc(e.Kinds, func(kind NodeKind) bool { return kind.Twin })
}

// CheckKind refuses an id that does not begin with its kind, if there are two. It may be called on nil.
func (e *Encoding) CheckKind(id string) error {
	if !e.HasKinds() {
		return nil
	}
	name, own := graph.SplitID(id, true)
	if own != "" && slices.ContainsFunc(e.Kinds, func(kind NodeKind) bool { return kind.Name == name }) {
		return nil
	}
	return fault.Inputf("%.60q does not say which kind of node it is; write %q or %q", id,
		graph.JoinID(e.Kinds[0].Name, "ID"), graph.JoinID(e.Kinds[1].Name, "ID"))
}

// Timing says how tables with times became a graph. It is stored with the model, so that new tables become one
// in the same way.
//
// Time is in the graph itself: a message goes from u to v only if neither u nor the edge is later than v. Times
// never fall along a path, so nothing later than v reaches it at any depth, and its degree is as of its time.
type Timing struct {
	Kind  Kind       `json:"kind"` // KindNumber or KindDate
	Nodes TimeColumn `json:"nodes"`
	Edges TimeColumn `json:"edges,omitzero"` // without a name, an edge is as old as its nodes
	// Timeless are the columns of the edges that training did not take for times.
	Timeless []string `json:"timeless,omitempty"`
	// Directed says that an edge informs only its target. Otherwise it may inform either end.
	Directed bool `json:"directed,omitempty"`
}

// HasOnward reports whether the nodes have features from their neighbours' edges. It may be called on nil.
func (e *Encoding) HasOnward() bool { return e != nil && e.Onward != nil }

// TimeColumn describes a column of times.
type TimeColumn struct {
	Name      string `json:"name"`
	DateOrder string `json:"date_order,omitempty"`
	// ByDay says that every time was a midnight, and so names a day rather than a moment.
	ByDay bool `json:"by_day,omitempty"`
}

// Timing returns nil unless the model was trained with times. It may be called on nil.
func (e *Encoding) Timing() *Timing {
	if e == nil {
		return nil
	}
	return e.Time
}

// FindCell returns one of a new node's values, as a table would hold it.
func FindCell(columns map[string]any, name string) (cell string, found bool) {
	given := &table.Table{Names: slices.Sorted(maps.Keys(columns))}
	at := given.Find(name)
	if at < 0 {
		return "", false
	}
	return cellOf(columns[given.Names[at]]), true
}
