package columns

import "github.com/kerf-gnn/kerf/dataset/internal/history"

// addTables names a column TABLE.COLUMN, both in its own rows and where a history sums it up.
func (o *origins) addTables(d *DatabaseEncoding) {
	for nodeType, table := range d.Graph.Types {
		o.nodeType, o.next = nodeType, 0
		o.addColumns(d.Tables[table].Name+".", d.Tables[table].Columns)
		if nodeType > 0 {
			continue
		}
		if d.Graph.Clock {
			o.addMade(clockName, history.ClockWidth)
		}
		for _, age := range d.Graph.Ages {
			parent := &d.Tables[age.Table]
			o.addMade(parent.Name+"."+parent.Columns[age.Column].Name, 1)
		}
		for i := range d.Graph.Histories {
			o.addHistory(d, &d.Graph.Histories[i])
		}
	}
}

func (o *origins) addHistory(d *DatabaseEncoding, h *PathHistory) {
	ofRows, perValue := h.Summary.Layout()
	o.addMade("(number and age of the rows of "+d.Tables[h.Table].Name+")", ofRows)
	for _, value := range h.Values {
		table := h.Table
		if value.Key != NoKey {
			table = d.follow(table, value.Key)
		}
		o.addMade(d.Tables[table].Name+"."+nameAt(d.Tables[table].Columns, int(value.Feature)), perValue)
	}
	if h.Labelled {
		o.addMade("(earlier labels)", d.Graph.Labels.Width())
	}
}

// nameAt returns that of the column which gives a feature.
func nameAt(columns []Column, feature int) string {
	for _, c := range columns {
		if feature -= c.Width; feature < 0 {
			return c.Name
		}
	}
	return ""
}
