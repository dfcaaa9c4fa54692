package spreadsheet

// KindColumn follows a node's id where there are several kinds of node.
const KindColumn = "kind"

// NodeHeader returns the names of the columns that say which node a row is about.
func NodeHeader(kinds bool) []string {
	if kinds {
		return []string{"node", KindColumn}
	}
	return []string{"node"}
}

// RowHeader is NodeHeader for the rows of a table, whose keys follow their numbers if they have any.
func RowHeader(keys bool) []string {
	if keys {
		return []string{"row", "node"}
	}
	return []string{"row"}
}

// AppendNode appends the cells of those columns: an id or a row's number, and then its kind or key, unless that is empty.
func AppendNode(record []string, kind, id string) []string {
	record = append(record, SafeCell(id))
	if kind != "" {
		record = append(record, SafeCell(kind))
	}
	return record
}
