package columns

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/history"
)

// GraphPlan says how a database's tables become a typed graph. A table or a key is given by its place in the
// DatabaseEncoding. An example's features are those of its own columns, its clock, its ages and its histories.
type GraphPlan struct {
	// Types are the tables that have nodes. The first is the target.
	Types     []int      `json:"types"`
	Relations []Relation `json:"relations,omitempty"`
	// Span is the length of the period against which ages are measured, or 0 without times.
	Span float64 `json:"span,omitempty"`
	// Clock says that the time of day and the day of the week are features.
	Clock     bool          `json:"clock,omitempty"`
	Ages      []Age         `json:"ages,omitempty"`
	Histories []PathHistory `json:"histories,omitempty"`
	// Labels is nil unless other examples' labels are inputs.
	Labels *LabelInputs `json:"labels,omitempty"`
	// A feature x of the ages or the histories becomes (x − Centre)·Scale.
	Centre []float32 `json:"centre,omitempty"`
	Scale  []float32 `json:"scale,omitempty"`
}

// NoKey stands where a key could be named, and none is.
const NoKey = -1

// Path leads from a row that asks up to an entity, and from there down to the rows that belong to it.
type Path struct {
	// Up are the keys to follow from the asking row. Without any, that row is the entity.
	Up []int `json:"up,omitempty"`
	// Peers, if set, takes the place of Up: the entities are the far ends of its latest rows.
	Peers *Path `json:"peers,omitempty"`
	// The rows are those of Table whose Keys lead up to the entity. Without Keys, the entity is the only row.
	Table int   `json:"table"`
	Keys  []int `json:"keys,omitempty"`
	// Far is a key of Table, or NoKey. With one, each row is only an edge from the row that it names.
	Far int `json:"far"`
}

// Relation brings each row of the table To the latest rows of a path as messages.
type Relation struct {
	To int `json:"to"`
	Path
}

// PathHistory sums up all the rows of a path that an example may see.
type PathHistory struct {
	Path
	Summary history.Summary `json:"summary"`
	Values  []PathValue     `json:"values,omitempty"`
	// Labelled says that the features of GraphPlan.Labels follow those of the Summary.
	Labelled bool `json:"labelled,omitempty"`
}

// Age is how long before an example a date lies. It is in a Column of the one row that a path without Keys leads to.
type Age struct {
	Path
	Column int `json:"column"`
}

// FeatureOf returns the one of its table that holds the date.
func (d *DatabaseEncoding) FeatureOf(age *Age) int32 {
	before := Encoding{Columns: d.Tables[age.Table].Columns[:age.Column]}
	return int32(before.ownWidth())
}

// Restore returns the number, or the days from 1970, that gave a feature of a column without Log.
func (c *Column) Restore(feature float32) float64 {
	return float64(feature)*cmp.Or(c.Deviation, 1) + c.Mean
}

// PathValue is a feature of a path's rows or, unless Key is NoKey, of the rows that they name.
type PathValue struct {
	Key     int   `json:"key"`
	Feature int32 `json:"feature"`
}

// WidthOf returns the number of features that one of the histories gives.
func (p *GraphPlan) WidthOf(h *PathHistory) int {
	if h.Labelled {
		return h.Summary.Width() + p.Labels.Width()
	}
	return h.Summary.Width()
}

// HistoryWidth returns that of all, with the ages.
func (p *GraphPlan) HistoryWidth() int {
	width := len(p.Ages)
	for i := range p.Histories {
		width += p.WidthOf(&p.Histories[i])
	}
	return width
}

// width returns the number of an example's features, and how many of those are histories. It may be called on nil.
func (d *DatabaseEncoding) width() (all, histories int) {
	if d == nil || d.Graph == nil {
		return 0, 0
	}
	histories = d.Graph.HistoryWidth()
	all = d.Tables[d.Find(d.Target)].Own().ownWidth() + histories
	if d.Graph.Clock {
		all += history.ClockWidth
	}
	return all, histories
}

// ParentWidth is for examples that have no columns, and so stand for the rows that they name. It returns how many of
// the history features, the first, hold the columns of those rows. It may be called on nil.
func (e *Encoding) ParentWidth() int {
	if e == nil || e.Database == nil || e.Database.Graph == nil {
		return 0
	}
	p := e.Database.Graph
	width, values := len(p.Ages), len(p.Ages)
	for _, h := range p.Histories {
		if len(h.Keys) > 0 || h.Peers != nil || h.Labelled {
			break
		}
		width, values = width+h.Summary.Width(), values+len(h.Values)
	}
	if values == 0 || len(e.Database.Tables[p.Types[0]].Columns) > 0 {
		return 0
	}
	return width
}

// follow returns the table to which some keys lead, or -1 if they do not exist.
func (d *DatabaseEncoding) follow(table int, keys ...int) int {
	for _, key := range keys {
		if !within(table, d.Tables) || !within(key, d.Tables[table].Keys) {
			return -1
		}
		table = d.Find(d.Tables[table].Keys[key].Table)
	}
	return table
}

func within[T any](place int, list []T) bool { return place >= 0 && place < len(list) }

// SourceOf returns the table of the rows that a path brings.
func (d *DatabaseEncoding) SourceOf(p Path) int {
	if p.Far == NoKey {
		return p.Table
	}
	return d.follow(p.Table, p.Far)
}

func (d *DatabaseEncoding) validPath(asker int, p Path) bool {
	entity := d.follow(asker, p.Up...)
	if p.Peers != nil {
		if p.Peers.Peers != nil || !d.validPath(asker, *p.Peers) {
			return false
		}
		entity = d.SourceOf(*p.Peers)
	}
	return within(entity, d.Tables) && entity == d.follow(p.Table, p.Keys...) && within(d.SourceOf(p), d.Tables)
}

func (d *DatabaseEncoding) validHistory(h PathHistory) bool {
	target := d.Find(d.Target)
	isOdd := func(v PathValue) bool {
		table := h.Table
		if v.Key != NoKey {
			table = d.follow(table, v.Key)
		}
		return table < 0 || v.Feature < 0 || int(v.Feature) >= d.Tables[table].Own().ownWidth()
	}
	return d.validPath(target, h.Path) && h.Summary.Valid() && h.Summary.Values == len(h.Values) &&
		!slices.ContainsFunc(h.Values, isOdd) && (!h.Summary.Contrasts || h.Table == target) &&
		(!h.Labelled || d.Graph.Labels != nil && d.SourceOf(h.Path) == target)
}

// validPlan needs valid tables.
func (d *DatabaseEncoding) validPlan() bool {
	p := d.Graph
	if p == nil || len(p.Types) == 0 || p.Types[0] != d.Find(d.Target) || p.Span < 0 {
		return false
	}
	if (p.Clock || p.Labels != nil) && !d.Dated(d.Target) || p.Labels != nil && !p.Labels.valid() {
		return false
	}
	for i, table := range p.Types {
		if !within(table, d.Tables) || slices.Index(p.Types, table) != i {
			return false
		}
	}
	for _, r := range p.Relations {
		if r.Peers != nil || !d.validPath(r.To, r.Path) || !slices.Contains(p.Types, r.To) || !slices.Contains(p.Types, d.SourceOf(r.Path)) {
			return false
		}
	}
	for _, age := range p.Ages {
		if !d.validPath(p.Types[0], age.Path) || age.Peers != nil || len(age.Keys) > 0 ||
			!within(age.Column, d.Tables[age.Table].Columns) {
			return false
		}
	}
	return !slices.ContainsFunc(p.Histories, func(h PathHistory) bool { return !d.validHistory(h) }) &&
		len(p.Centre) == p.HistoryWidth() && len(p.Scale) == len(p.Centre)
}
