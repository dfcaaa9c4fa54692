package task

// Edge is the value of --task for a label on each row of the table of edges.
const Edge = "edge"

// The rows are the nodes of a graph of their own, so all but the reading of the data is that of Node.
func init() {
	const summed = "a row's features sum up the other rows of its ends"
	tasks[Edge] = withTraits{tasks[Node], Traits{Supervised: true, Recipe: "edge", Refuses: map[string]string{
		"--inductive":               summed + ", test rows among them; --time-column keeps later rows out",
		"--label-input":             summed + ", and their labels where those may be known",
		"--graph-features spectral": summed + " instead",
		"--graph-features degrees":  summed + " instead",
	}}}
}

// ReadsRows reports whether the named task is about the rows of the edges, not about their ends.
func ReadsRows(name string) bool { return name == Edge }
