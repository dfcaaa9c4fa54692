package runfolder

import "github.com/kerf-gnn/kerf/internal/graph"

// Table describes one table of a database, as the run read it.
type Table struct {
	Name string `json:"name"`
	// Label names the column that was learnt, in the one table that has it.
	Label string `json:"label,omitempty"`
	// Implied says that no file has the table: its rows are the values of the keys to it.
	Implied     bool         `json:"implied,omitempty"`
	Key         string       `json:"key,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	Time        string       `json:"time,omitempty"`
	// TimeFrom are the foreign keys whose rows date those of a table without a Time.
	TimeFrom []string `json:"time_from,omitempty"`
	// Columns are those that became features.
	Columns []string `json:"columns,omitempty"`
	// Nodes counts the rows that are nodes of the graph.
	Nodes int `json:"nodes"`
}

// ForeignKey is a column that names rows of a table.
type ForeignKey struct {
	Column string `json:"column"`
	Table  string `json:"table"`
}

// DescribeNodes counts the nodes, each number in a format.
func (g Graph) DescribeNodes(format func(int) string) string {
	examples := g.Nodes
	for _, t := range g.Tables {
		if t.Label != "" {
			examples = t.Nodes
		}
	}
	return graph.DescribeNodes(g.Nodes, examples, g.Noun(), format)
}
