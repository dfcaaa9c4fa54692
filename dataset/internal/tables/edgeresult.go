package tables

import (
	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// checkResult refuses a graph that next to nothing of the table went into.
func (e *edgeTable) checkResult(g *loading.Graph, tally edgeTally, o *Options) error {
	rows, edges := tally.rows, len(g.Adjacency.Sources)+tally.unheard
	if o.trusted() || rows < enoughRows {
		return nil
	}
	if !g.Directed {
		edges /= 2
	}
	source, target := e.endNames()
	if nearlyAll(g.Merged.SelfLoops, rows) && 2*edges < g.Nodes() {
		return e.doubt("%d of the %d rows join a node to itself, so %q and %q hardly differ; name the ends with --source-column "+
			"and --target-column, or pass --bipartite if they are two kinds of node", g.Merged.SelfLoops, rows, source, target)
	}
	if o.Predicting { // a few nodes, or a few edges, may be asked about
		return nil
	}
	if nearlyAll(tally.dangling+g.Merged.SelfLoops+g.Merged.Repeats, rows) && 20*edges < g.Nodes() {
		return e.doubt("its %d rows leave only %d edges among %d nodes: %d name an unknown node, %d repeat and %d are loops; "+
			"check --id-column, --source-column and --target-column",
			rows, edges, g.Nodes(), tally.dangling, g.Merged.Repeats, g.Merged.SelfLoops)
	}
	if nearlyAll(edges, possibleEdges(g)) && g.Nodes() >= enoughRows && e.weight < 0 && len(e.Names) > 2 {
		return e.doubt("nearly every pair of its %d nodes is listed, so the edges alone would say nothing; if a column tells "+
			"the real edges, name it with --weight-column, which leaves out those of weight 0", g.Nodes())
	}
	if o.Nodes == "" && g.Nodes() == 2*rows {
		return e.doubt("no id comes twice in %q and %q, so no two edges would meet; name the ends with --source-column "+
			"and --target-column (%s)", source, target, describeColumns(e.Table))
	}
	return nil
}

// checkNotNodes refuses what looks like a table of nodes: a row for each id, and a class or a category beside it.
func (e *edgeTable) checkNotNodes(s *survey, o *Options) error {
	source, target := e.endNames()
	vouched := o.trusted() || o.Predicting || o.Bipartite != nil || e.ends == byUser
	if vouched || s.rows < enoughRows || len(s.degrees) < s.rows || !e.mayHaveKinds() || namesRole(source) || namesRole(target) {
		return nil
	}
	k := signsOf(s, nil)
	// Numbered classes are among the ids by chance, as parents are by right, so only a name tells them apart.
	describes := k.shared == 0 || table.IsNamed(target, []string{"label", "class", "category", "y"}) ||
		e.namesRowsOfPeople(source, target)
	if k.from.count < k.rows || k.to.count < 2 || 2*k.to.count > k.rows || !describes {
		return nil
	}
	return e.doubt("it has one row for each %q, and %q only sorts them into %d groups, so it looks like a table of nodes; "+
		"pass it with --nodes, and the pairs with --edges, or name other ends with --source-column and --target-column",
		source, target, k.to.count)
}

// possibleEdges counts the pairs of nodes that an edge could join, up to the limit on edges.
func possibleEdges(g *loading.Graph) int {
	nodes := int64(g.Nodes())
	pairs := nodes * (nodes - 1)
	if g.Sets != nil {
		pairs = int64(g.Sets[sourceEnd].Count) * int64(g.Sets[targetEnd].Count)
	} else if !g.Directed {
		pairs /= 2
	}
	return int(min(pairs, arrays.MaxEdges))
}
