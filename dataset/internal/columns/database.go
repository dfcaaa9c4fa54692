package columns

// DatabaseEncoding says how several tables were read. The Encoding that holds it has the roles of the target's columns.
type DatabaseEncoding struct {
	// Target names the table that has the labels.
	Target string          `json:"target"`
	Tables []TableEncoding `json:"tables"`
	// TimeKind is KindDate or KindNumber, or empty if no table has times.
	TimeKind Kind `json:"time_kind,omitempty"`
	// LabelDelay is how long after its row's time a label is known, in the unit of the times. If nil, it never is.
	LabelDelay *float64 `json:"label_delay,omitempty"`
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
}

// OfTables returns nil unless the model was trained on a database's tables. It may be called on nil.
func (e *Encoding) OfTables() *DatabaseEncoding {
	if e == nil {
		return nil
	}
	return e.Database
}
