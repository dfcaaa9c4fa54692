package coordinator

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// describeTables returns the schema of a database for the summary, or nil for other data.
func describeTables(encoding *dataset.Encoding, graph dataset.Summary) (tables []runfolder.Table) {
	database := encoding.OfTables()
	if database == nil {
		return nil
	}
	for _, t := range database.Tables {
		table := runfolder.Table{Name: t.Name, Implied: t.Implied, Key: t.Key, Time: t.Time.Name, TimeFrom: t.TimeFrom}
		if t.Name == database.Target {
			table.Label = encoding.LabelColumn
		}
		for _, key := range t.Keys {
			table.ForeignKeys = append(table.ForeignKeys, runfolder.ForeignKey{Column: key.Column, Table: key.Table})
		}
		for _, column := range t.Columns {
			table.Columns = append(table.Columns, column.Name)
		}
		if at := slices.IndexFunc(graph.Schema.Types, func(of dataset.NodeType) bool { return of.Name == t.Name }); at >= 0 {
			table.Nodes = graph.Counts.Nodes[at]
		}
		tables = append(tables, table)
	}
	return tables
}
