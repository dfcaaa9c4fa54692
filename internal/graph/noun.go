package graph

// Noun returns what a graph's nodes are to the user. rows says that they are the rows of a table of edges.
func Noun(rows bool) string {
	if rows {
		return "row"
	}
	return "node"
}
