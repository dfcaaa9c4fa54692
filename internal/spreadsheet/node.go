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

// AppendNode appends the cells of those columns. kind is empty where there is only one.
func AppendNode(record []string, kind, id string) []string {
	record = append(record, SafeCell(id))
	if kind != "" {
		record = append(record, SafeCell(kind))
	}
	return record
}
