package columns

import "slices"

// DatabaseEncoding says how several tables were read. The Encoding that holds it has the roles of the target's columns.
type DatabaseEncoding struct {
	// Target names the table that has the labels.
	Target string          `json:"target"`
	Tables []TableEncoding `json:"tables"`
	// TimeKind is KindDate or KindNumber, or empty if no table has times.
	TimeKind Kind `json:"time_kind,omitempty"`
	// LabelDelay is how long after its row's time a label is known, in the unit of the times. If nil, it never is.
	LabelDelay *float64 `json:"label_delay,omitempty"`
	// Graph is nil until the tables have been made a graph.
	Graph *GraphPlan `json:"graph,omitempty"`
}

// TableEncoding is the schema of one table, and how its other columns become features.
type TableEncoding struct {
	Name string `json:"name"`
	// Implied says that no file has the table: its rows are the values of the foreign keys to it.
	Implied bool         `json:"implied,omitempty"`
	Key     string       `json:"key,omitempty"`
	Keys    []ForeignKey `json:"foreign_keys,omitempty"`
	// Time has no name unless a column of the table's own holds its times.
	Time TimeColumn `json:"time,omitzero"`
	// TimeFrom are foreign keys. Without a Time, a row is as late as the latest of the rows that they name.
	TimeFrom []string `json:"time_from,omitempty"`
	// Columns give the features, one after another.
	Columns []Column `json:"columns,omitempty"`
}

// ForeignKey is a column whose cells are keys of a table.
type ForeignKey struct {
	Column string `json:"column"`
	Table  string `json:"table"`
	// Key is the column of that table which it names, if that is not the table's own key.
	Key string `json:"key,omitempty"`
}

// OfTables returns nil unless the model was trained on a database's tables. It may be called on nil.
func (e *Encoding) OfTables() *DatabaseEncoding {
	if e == nil {
		return nil
	}
	return e.Database
}

// Own returns the encoding of the table's columns alone.
func (t *TableEncoding) Own() *Encoding {
	return &Encoding{Version: EncodingVersion, Columns: t.Columns}
}

// Find returns a table's place, or -1.
func (d *DatabaseEncoding) Find(name string) int {
	return slices.IndexFunc(d.Tables, func(t TableEncoding) bool { return t.Name == name })
}

// IsNamedByKeys reports whether some foreign key names the rows of a table.
func (d *DatabaseEncoding) IsNamedByKeys(name string) bool {
	return slices.ContainsFunc(d.Tables, func(t TableEncoding) bool {
		return slices.ContainsFunc(t.Keys, func(key ForeignKey) bool { return key.Table == name })
	})
}

// Dated reports whether a table has times, of its own or from its parents. Parents that form a circle give none.
func (d *DatabaseEncoding) Dated(name string) bool {
	dated := map[string]bool{}
	for grown := true; grown; {
		grown = false
		for _, t := range d.Tables {
			fromDated := func(column string) bool {
				return slices.ContainsFunc(t.Keys, func(key ForeignKey) bool { return key.Column == column && dated[key.Table] })
			}
			inherits := len(t.TimeFrom) > 0 && !slices.ContainsFunc(t.TimeFrom, func(column string) bool { return !fromDated(column) })
			if !dated[t.Name] && (t.Time.Name != "" || inherits) {
				dated[t.Name], grown = true, true
			}
		}
	}
	return dated[name]
}

func (d *DatabaseEncoding) valid() bool {
	target := d.Find(d.Target)
	if target < 0 || d.Tables[target].Implied {
		return false
	}
	for i, t := range d.Tables {
		switch {
		case d.Find(t.Name) != i,
			len(t.Columns) > 0 && t.Own().Validate() != nil,
			slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Kind == KindRandom || c.FromFile() }),
			t.Implied && (t.Key+t.Time.Name != "" || len(t.Keys)+len(t.Columns) > 0),
			len(t.TimeFrom) > 0 && (t.Time.Name != "" || !d.Dated(t.Name)),
			slices.ContainsFunc(t.Keys, func(key ForeignKey) bool { return d.Find(key.Table) < 0 }):
			return false
		}
	}
	return d.validPlan()
}
