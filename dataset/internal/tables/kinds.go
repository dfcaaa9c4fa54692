package tables

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// endIndex finds the node at one end of an edge: first plus the id's place in the index.
type endIndex struct {
	*idIndex
	first int32
}

// nodesIn looks up a block's column, and gives -1 for an unknown id.
func (x endIndex) nodesIn(b *table.Block, column int) []int32 {
	nodes := x.findAll(b, column)
	for row, node := range nodes {
		if node < 0 {
			node = findNumberOrID(x.idIndex, b.Cell(row, column))
		}
		if node >= 0 {
			nodes[row] = x.first + node
		}
	}
	return nodes
}

// endIndices are by end. With one kind of node they are the same.
type endIndices [2]endIndex

func (x endIndices) twoKinds() bool { return x[sourceEnd].idIndex != x[targetEnd].idIndex }

func (x endIndices) lookalikes(unknown []string) (clause string) {
	if clause = lookalikes(unknown, x[sourceEnd].ids); clause == "" && x.twoKinds() {
		return lookalikes(unknown, x[targetEnd].ids)
	}
	return clause
}

// numbering says which nodes there are.
type numbering struct {
	ends   endIndices
	kinds  []columns.NodeKind // nil for one kind
	rows   []int32            // with two kinds, each node's row in the table of nodes, or -1
	tables [2]string          // by end, if each kind has its own
}

// nodeList is the ids of the table of nodes. Its index is nil without one.
type nodeList struct {
	index  *idIndex
	column string
}

// numberNodes finds the nodes, and whether they are of two kinds. It leaves edges, which may be nil, ready to be read.
func numberNodes(ctx context.Context, edges *edgeTable, listed nodeList, o *Options) (numbering, error) {
	told, err := kindsTold(edges, listed, o)
	if err != nil {
		return numbering{}, err
	}
	if listed.index != nil && told != nil && !*told {
		return oneKind(listed.index), nil
	}
	s := &survey{index: newIDIndex(0)}
	if edges != nil {
		if s, err = edges.survey(ctx, listed.index, o); err != nil {
			return numbering{}, err
		}
		if s.rows == 0 && listed.index == nil {
			return numbering{}, fault.Inputf("%s has no rows", edges.Path)
		}
		if err := edges.rewind(o); err != nil {
			return numbering{}, err
		}
	}
	two := told != nil && *told
	if told == nil {
		if two, err = edges.showsTwoKinds(s, listed, o); err != nil {
			return numbering{}, err
		}
	}
	switch {
	case two:
		return twoKinds(edges, s, listed, o)
	case listed.index != nil:
		return oneKind(listed.index), nil
	case slices.Contains(s.degrees, [2]uint32{}):
		s.index = indexOf(s.idsAt(sourceEnd, targetEnd))
	}
	return oneKind(s.index), edges.checkSpelling(s.index, o)
}

func oneKind(index *idIndex) numbering { return numbering{ends: endIndices{{index, 0}, {index, 0}}} }

func indexOf(ids []string) *idIndex {
	index := newIDIndex(len(ids))
	for _, id := range ids {
		index.add(id)
	}
	return index
}

// twoKinds numbers the sources' kind first.
func twoKinds(edges *edgeTable, s *survey, listed nodeList, o *Options) (numbering, error) {
	if listed.index == nil && o.Features != "" {
		return numbering{}, fault.Inputf("--features %s: with two kinds of node, --nodes must say which nodes these are; "+
			"pass a table of features with ids as --nodes", o.Features)
	}
	n := numbering{kinds: kindsOf(edges, s, listed, o)}
	both := n.kinds[sourceEnd].Listed && n.kinds[targetEnd].Listed
	if both && edges == nil {
		return n, fault.Inputf("%s lists two kinds of node, and only the edges tell them apart; pass --edges", o.Nodes)
	}
	for end, kind := range n.kinds {
		ids := o.memory.endIDs[end]
		if ids == nil {
			ids = s.idsAt(end)
		}
		if kind.Listed {
			ids = slices.DeleteFunc(slices.Clone(listed.index.ids), func(id string) bool {
				node := s.index.find(id)
				isTarget := node >= 0 && s.at(int(node), targetEnd)
				return both && isTarget != (end == targetEnd)
			})
		}
		n.ends[end] = endIndex{indexOf(ids), int32(len(n.rows))}
		for _, id := range ids {
			row := int32(-1)
			if kind.Listed {
				row = listed.index.find(id)
			}
			n.rows = append(n.rows, row)
		}
		if !kind.Listed && edges != nil {
			if err := edges.checkSpelling(n.ends[end].idIndex, o); err != nil {
				return n, err
			}
		}
	}
	return n, arrays.CheckLimit("nodes", len(n.rows), arrays.MaxNodes)
}

// kindsOf names the kinds after the edges' columns, and finds which of them the table of nodes lists.
func kindsOf(edges *edgeTable, s *survey, listed nodeList, o *Options) []columns.NodeKind {
	var kinds []columns.NodeKind
	if o.Encoding != nil {
		kinds = slices.Clone(o.Encoding.Kinds)
	} else {
		kinds = edges.nameKinds()
	}
	switch {
	case listed.index == nil:
		kinds[sourceEnd].Listed, kinds[targetEnd].Listed = false, false
	case o.memory.endIDs[sourceEnd] != nil: // the table has been joined to a matrix's rows
		kinds[sourceEnd].Listed, kinds[targetEnd].Listed = true, false
	case kinds[sourceEnd].Listed || kinds[targetEnd].Listed:
	default:
		kinds[sourceEnd].Listed, kinds[targetEnd].Listed = listedEnds(kinds, s, listed, o)
	}
	return kinds
}

func (e *edgeTable) nameKinds() []columns.NodeKind {
	kinds := make([]columns.NodeKind, 2)
	for end, column := range e.endColumns() {
		name := cmp.Or(idSpace(e.Names[column]), e.Names[column])
		kinds[end].Name = strings.Trim(strings.ReplaceAll(name, graph.KindMark, " "), " ")
	}
	source, target := kinds[sourceEnd].Name, kinds[targetEnd].Name
	if e.anonymous() || source == target || source == "" || target == "" {
		return []columns.NodeKind{{Name: endRoles[sourceEnd]}, {Name: endRoles[targetEnd]}}
	}
	return kinds
}

// listedEnds goes by the names of the nodes' ids and of their file, then by which end's ids are most like the table's.
func listedEnds(kinds []columns.NodeKind, s *survey, listed nodeList, o *Options) (source, target bool) {
	for _, name := range []string{listed.column, loading.Stem(o.Nodes)} {
		source, target = namesKind(name, kinds[sourceEnd].Name), namesKind(name, kinds[targetEnd].Name)
		if source != target {
			return source, target
		}
	}
	from, to := s.rangeAt(sourceEnd, listed.index), s.rangeAt(targetEnd, listed.index)
	if from.mostlyListed() && to.mostlyListed() && s.shared() == 0 {
		return true, true
	}
	likeness := func(r idRange) float64 { // Jaccard's
		return float64(r.listed) / float64(r.count+len(listed.index.ids)-r.listed)
	}
	source = likeness(from) >= likeness(to)
	return source, !source
}

// namesKind reports whether a name such as userId or users has the word that a kind's name has.
func namesKind(name, kind string) bool {
	return table.Fold(name) == table.Fold(kind) || kindIn(kind) != "" && hasWord(name, []string{kindIn(kind)})
}

// apply gives the graph its nodes.
func (n numbering) apply(g *loading.Graph) {
	if n.kinds == nil {
		g.IDs = n.ends[sourceEnd].ids
		return
	}
	g.Encoding.Kinds = n.kinds
	g.IDs = make([]string, 0, len(n.rows))
	for end, kind := range n.kinds {
		index := n.ends[end]
		g.Sets = append(g.Sets, graph.NodeSet{Name: kind.Name, First: index.first, Count: int32(len(index.ids)), Twin: kind.Twin})
		for _, id := range index.ids {
			g.IDs = append(g.IDs, graph.JoinID(kind.Name, id))
		}
	}
}

// spread turns fields with a cell for each row of the table of nodes into fields with one for each node. Some may be nil.
func (n numbering) spread(fields []*columns.Field) {
	if n.rows == nil {
		return
	}
	var joined []int32 // the fields of one table share their rows
	for _, f := range fields {
		if f == nil {
			continue
		}
		if joined == nil {
			joined = slices.Clone(n.rows)
			for node, row := range n.rows {
				if row >= 0 {
					joined[node] = int32(f.Row(int(row)))
				}
			}
		}
		f.Rows = joined
	}
}

// spreadMatrix does so for a matrix, which may be nil. A node without a row gets zeros.
func (n numbering) spreadMatrix(matrix *graph.Features) *graph.Features {
	if n.rows == nil || matrix == nil {
		return matrix
	}
	zeros := &graph.Features{Rows: 1, Cols: matrix.Cols, Offsets: []int32{0, 0}}
	gathered := graph.Gather(matrix, len(n.rows), func(node int) (*graph.Features, int) {
		if n.rows[node] < 0 {
			return zeros, 0
		}
		return matrix, int(n.rows[node])
	})
	return new(arrays.Tidy(gathered.ToSparse()))
}

func (n numbering) report(o *Options) {
	if n.kinds != nil && n.kinds[targetEnd].Twin {
		o.Notef("  each of the %d nodes counts twice: as a source of kind %q, and as a target of kind %q",
			len(n.ends[sourceEnd].ids), n.kinds[sourceEnd].Name, n.kinds[targetEnd].Name)
		return
	}
	for end, kind := range n.kinds {
		from := "named by the edges alone"
		if kind.Listed {
			from = "the rows of " + cmp.Or(n.tables[end], o.Nodes)
		}
		o.Notef("  the %ss are a kind of node with ids of its own: %d of kind %q, %s", endRoles[end], len(n.ends[end].ids), kind.Name, from)
	}
	if n.kinds != nil && o.Bipartite == nil && !o.Predicting {
		o.Notef("  --bipartite=false makes them one kind")
	}
}
