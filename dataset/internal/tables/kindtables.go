package tables

import (
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// Where the edges are pairs to rank, each kind of node may have a table of its own.

// secondTable is that of the kind which the first of --nodes does not list.
type secondTable struct {
	roles *roles
	index *idIndex
}

// readSecondTable returns nil unless --nodes names a table for each kind. It then leaves the options the first alone.
func readSecondTable(ctx context.Context, o *Options) (*secondTable, error) {
	if o.pairs == nil || len(o.MoreNodes) != 1 || o.Bipartite != nil && !*o.Bipartite {
		return nil, nil
	}
	if o.Predicting && !o.Encoding.HasKinds() || !describeTwoKinds(o.nodePaths(), o) {
		return nil, nil
	}
	first, second := o.Nodes, o.MoreNodes[0]
	o.Nodes, o.MoreNodes, o.Bipartite = second, nil, new(true)
	r := tableReader{options: o, graph: &loading.Graph{Encoding: &columns.Encoding{}}}
	err := r.readNodes(ctx)
	o.Nodes = first
	if o.Encoding != nil { // the tables may come in another order than in training
		o.Encoding = new(*o.Encoding)
		o.Encoding.Kinds = []columns.NodeKind{{Name: o.Encoding.Kinds[sourceEnd].Name}, {Name: o.Encoding.Kinds[targetEnd].Name}}
	}
	return &secondTable{r.roles, r.index}, err
}

// describeTwoKinds reports whether two tables are no parts of one: each has a column that the other lacks,
// or only one is named after things, as items.csv is.
func describeTwoKinds(paths []string, o *Options) bool {
	var headers [2]*table.Table
	for i, path := range paths {
		t, err := table.OpenAll([]string{path}, table.Hints{Encoding: o.TextEncoding, Names: idNames})
		if err != nil {
			return false // reading the tables reports it
		}
		t.Close()
		headers[i] = t
	}
	exceeds := func(a, b *table.Table) bool {
		return slices.ContainsFunc(a.Names, func(name string) bool { return b.Find(name) < 0 })
	}
	namesThings := func(path string) bool { return hasWord(loading.Stem(path), thingWords) }
	return exceeds(headers[0], headers[1]) && exceeds(headers[1], headers[0]) || namesThings(paths[0]) != namesThings(paths[1])
}

// addTable makes the second table's rows the nodes of the kind that has no table yet, and the columns of both features.
func (r *tableReader) addTable(t *secondTable) {
	end := t.list(&r.nodes, r.index)
	r.ofKinds = t.fields(r.nodes, end, r.roles, r.options)
	r.nodes.tables[end], r.nodes.tables[1-end] = t.roles.sheet.Path, r.roles.sheet.Path
	r.roles = &roles{}
}

// list returns the end of the table's kind.
func (t *secondTable) list(n *numbering, first *idIndex) (end int) {
	if n.kinds[sourceEnd].Listed {
		end = targetEnd
	}
	n.ends[end].idIndex, n.ends[1-end].idIndex, n.rows = t.index, first, nil
	for at := range n.ends {
		n.ends[at].first = int32(len(n.rows))
		for row := range int32(len(n.ends[at].ids)) {
			if at == end {
				row = -1
			}
			n.rows = append(n.rows, row)
		}
	}
	n.kinds[end].Listed, n.kinds[1-end].Listed = true, true
	return end
}

// fields returns the columns of both tables, with a cell for each node. A name that both have becomes KIND.NAME.
func (t *secondTable) fields(n numbering, end int, first *roles, o *Options) (all []*columns.Field) {
	var tables [2]*roles
	tables[end], tables[1-end] = t.roles, first
	for at, own := range tables {
		rows, sheet, other := slices.Repeat([]int32{-1}, len(n.rows)), own.id.Sheet, tables[1-at].id
		for row := range int32(sheet.Rows()) {
			rows[n.ends[at].first+row] = row
		}
		for _, f := range columns.FieldsOf(sheet, rows) {
			twin := other.Sheet.Find(f.Name)
			if twin >= 0 && twin != other.Column && !table.IsNamed(f.Name, o.IgnoreColumns) {
				f.Name = n.kinds[at].Name + "." + f.Name
			}
			if f.Column != own.id.Column {
				all = append(all, f)
			}
		}
	}
	return all
}
