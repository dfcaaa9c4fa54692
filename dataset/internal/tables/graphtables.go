package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/graphfile"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// The columns that a graph file's tables have besides its attributes.
const (
	ownID = "id"
	// madeUpID is the name of a file's own ids when it names the nodes otherwise. A model that was trained
	// on a table's "id" must not take them for that.
	madeUpID     = "file id"
	sourceColumn = "source"
	targetColumn = "target"
)

// useGraphFile makes a table each of the nodes and the edges of a GraphML, GEXF or GML file.
func (o *Options) useGraphFile(ctx context.Context, in *arrays.File) error {
	if in.Size > graphfile.MaxBytes {
		return fault.Inputf("%s has %d MiB: %w", in.Path, in.Size>>20, graphfile.ErrTooLarge)
	}
	file, err := graphfile.Read(ctx, in.Path, in.Format, in.Text, o.TextEncoding != "")
	if err != nil {
		return err
	}
	t := graphTables{file: file, options: o}
	nodes, renamed, err := t.nodeTable()
	if err != nil {
		return err
	}
	edges, err := t.edgeTable(renamed)
	if err != nil {
		return err
	}
	if file.Drawn {
		o.Notef("%s: its drawing (positions, colours, shapes) is not used", in.Path)
	}
	o.Dataset, o.Nodes, o.Edges = "", in.Path, in.Path
	o.SourceColumn, o.TargetColumn = cmp.Or(o.SourceColumn, sourceColumn), cmp.Or(o.TargetColumn, targetColumn)
	o.memory = memoryTables{used: true, nodes: nodes, edges: edges}
	if o.twoKinds() && !o.Predicting {
		return t.checkTwoKinds()
	}
	return nil
}

// checkTwoKinds refuses to make two nodes of one that the file has at both ends.
func (t *graphTables) checkTwoKinds() error {
	isSource := map[string]bool{}
	for _, edge := range t.file.Edges {
		isSource[edge.Source] = true
	}
	for _, edge := range t.file.Edges {
		if isSource[edge.Target] {
			return fault.Inputf("--bipartite: %s line %d: node %.60q is a target here and a source elsewhere; "+
				"save every edge from the one kind to the other, or leave the flag out", t.file.Path, edge.Line, edge.Target)
		}
	}
	return nil
}

// graphTables decides which of a file's attributes become columns.
type graphTables struct {
	file    *graphfile.Graph
	options *Options
}

// nodeTable also returns each node's id by the file's own, if the two differ.
func (t *graphTables) nodeTable() (nodes *table.Memory, renamed map[string]string, err error) {
	file, o := t.file, t.options
	attributes := &file.NodeAttributes
	id, idName := t.findID()
	o.IDColumn = idName
	leftOut := t.findExported()
	if label := attributes.Find("label"); label >= 0 && label != id && t.repeatsIDs(label) {
		leftOut[label] = true
	}
	// The ids come first. Made-up ones that give way to names are no column, or they would be a feature.
	names, places, err := t.columns(attributes, []string{idName}, id, leftOut)
	if err != nil {
		return nil, nil, err
	}
	nodes = &table.Memory{Names: names, Rows: len(file.Nodes), Unit: "line", Fill: func(row int, cells []string) int {
		node := &file.Nodes[row]
		cells[0] = node.ID
		attributes.Fill(&node.Element, places, cells)
		return node.Line
	}}
	if id >= 0 {
		renamed, err = t.rename(id)
	}
	return nodes, renamed, err
}

// findID returns the attribute that holds the nodes' ids, or -1 for the file's own, and their column's name.
func (t *graphTables) findID() (int, string) {
	attributes, o := &t.file.NodeAttributes, t.options
	usual, usualName := -1, ownID
	for _, name := range t.file.NamedBy {
		if attribute := attributes.Find(name); attribute >= 0 && t.namesEachNode(attribute) {
			usual, usualName = attribute, name
			break
		}
	}
	all := &table.Table{Names: columnNames(attributes, []string{ownID, madeUpID})}
	asked := all.Find(o.IDColumn)
	if o.IDColumn == "" && o.Encoding != nil && o.Encoding.IDColumn != ownID {
		asked = all.Find(o.Encoding.IDColumn)
	}
	switch {
	case asked >= 2:
		return asked - 2, all.Names[asked]
	case asked >= 0 && usual >= 0:
		return -1, madeUpID
	case asked >= 0:
		return -1, ownID
	}
	return usual, usualName
}

// columnNames returns the fixed names, then the attributes'. One that is named like a fixed column gives way.
func columnNames(attributes *graphfile.Attributes, fixed []string) []string {
	names := slices.Clone(fixed)
	for _, attribute := range attributes.List {
		if slices.Contains(fixed, attribute.Name) {
			attribute.Name = "attribute " + attribute.Name
		}
		names = append(names, attribute.Name)
	}
	return names
}

func (t *graphTables) namesEachNode(attribute int) bool {
	seen := map[string]bool{"": true}
	for i := range t.file.Nodes {
		name := t.file.NodeAttributes.Value(&t.file.Nodes[i].Element, attribute)
		if seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}

func (t *graphTables) repeatsIDs(attribute int) bool {
	return !slices.ContainsFunc(t.file.Nodes, func(node graphfile.Node) bool {
		return t.file.NodeAttributes.Value(&node.Element, attribute) != node.ID
	})
}

func (t *graphTables) rename(attribute int) (map[string]string, error) {
	renamed := make(map[string]string, len(t.file.Nodes))
	for i := range t.file.Nodes {
		node := &t.file.Nodes[i]
		if _, repeated := renamed[node.ID]; repeated {
			return nil, fault.Inputf("%s line %d: the id %.60q is an earlier node's too; give each node its own",
				t.file.Path, node.Line, node.ID)
		}
		renamed[node.ID] = t.file.NodeAttributes.Value(&node.Element, attribute)
	}
	return renamed, nil
}

// columns returns a table's names, and the column of each attribute or -1. The attribute id goes to the first.
func (t *graphTables) columns(attributes *graphfile.Attributes, fixed []string, id int, leftOut map[int]bool) ([]string, []int, error) {
	o, path := t.options, t.file.Path
	reserved := fixed
	if id >= 0 || fixed[0] == madeUpID {
		reserved = []string{ownID, madeUpID}
	}
	names, places := slices.Clone(fixed), slices.Repeat([]int{-1}, len(attributes.List))
	var drawing []string
	all := columnNames(attributes, reserved)
	askedFor := o.namedColumns(all)[len(reserved):] // and so kept, whatever they hold
	for i, name := range all[len(reserved):] {
		attribute, named := attributes.List[i], askedFor[i]
		if attribute.Nested {
			o.Warnf("%s: %.60q holds XML elements, which are not read; write its values as plain text", path, name)
		}
		switch {
		case i == id:
			places[i] = 0
		case attribute.Varies && named && !table.IsNamed(name, o.IgnoreColumns):
			return nil, nil, fault.Inputf("%s: %.60q changes over time, and a column has one value; "+
				"export the graph as of one time", path, name)
		case attribute.Varies && !named:
			o.Warnf("%s: %.60q changes over time, and is not used; export the graph as of one time", path, name)
		case attribute.Drawing && !named:
			drawing = append(drawing, name)
		case named || attribute.Given && !leftOut[i]:
			places[i], names = len(names), append(names, name)
		}
	}
	if len(drawing) > 0 {
		o.Notef("%s: %s are Gephi's drawing, and are not used", path, table.ListNames(drawing))
	}
	return names, places, nil
}

func (t *graphTables) edgeTable(renamed map[string]string) (*table.Memory, error) {
	attributes := &t.file.EdgeAttributes
	names, places, err := t.columns(attributes, []string{sourceColumn, targetColumn}, -1, nil)
	if err != nil {
		return nil, err
	}
	edges := t.directEdges()
	idOf := func(own string) string {
		if renamed == nil {
			return own
		}
		return cmp.Or(renamed[own], madeUpID+" "+own) // a missing node's number may be another's name
	}
	return &table.Memory{Names: names, Rows: len(edges), Unit: "line", Fill: func(row int, cells []string) int {
		edge := &edges[row]
		cells[0], cells[1] = idOf(edge.Source), idOf(edge.Target)
		attributes.Fill(&edge.Element, places, cells)
		return edge.Line
	}}, nil
}

// directEdges lists an undirected edge from both its ends if messages follow the edges' directions.
func (t *graphTables) directEdges() []graphfile.Edge {
	edges, o := t.file.Edges, t.options
	if !o.Directed || o.twoKinds() {
		if slices.ContainsFunc(edges, func(e graphfile.Edge) bool { return e.Directed }) && !o.Directed && !o.Predicting {
			o.Notef("%s is directed, but messages flow both ways unless you pass --directed", t.file.Path)
		}
		return edges
	}
	for _, edge := range t.file.Edges {
		if !edge.Directed && edge.Source != edge.Target {
			edge.Source, edge.Target = edge.Target, edge.Source
			edges = append(edges, edge)
		}
	}
	return edges
}
