package graph

// Noun returns what a graph's nodes are to the user. rows says that they are the rows of a table of edges.
func Noun(rows bool) string {
	if rows {
		return "row"
	}
	return "node"
}

// DescribeNodes counts a graph's nodes for the user: those that get an answer, and any of a database's other tables.
func DescribeNodes(nodes, examples int, noun string, format func(int) string) string {
	text := format(examples) + " " + noun + "s"
	if nodes > examples {
		text += " and " + format(nodes-examples) + " of other tables"
	}
	return text
}
