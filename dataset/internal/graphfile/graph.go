// Package graphfile reads GraphML, GEXF and GML as nodes and edges with
// attributes of text, each with its line in the file.
package graphfile

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// The limits on a graph file.
const (
	MaxBytes      = 4 << 30 // once decompressed
	MaxAttributes = 10_000  // of the nodes, and of the edges
	MaxDepth      = 100     // of nested elements or lists
	// MaxTableBytes bounds what the file leaves unwritten: a byte for each element's each attribute, and the defaults.
	MaxTableBytes = 1 << 30
)

// Graph is the content of a file. Nested graphs are flattened.
type Graph struct {
	Path                           string
	Nodes                          []Node
	Edges                          []Edge
	NodeAttributes, EdgeAttributes Attributes
	// NamedBy lists the attributes in which the file's writer puts a node's name, having made up its id.
	NamedBy []string
	// Drawn says that positions, colours or shapes were skipped.
	Drawn bool
}

// Element is what nodes and edges have in common.
type Element struct {
	Line   int
	values []value
}

type value struct {
	attribute int
	text      string
}

// Node has the id by which the file's edges name it.
type Node struct {
	Element
	ID string
}

// Edge joins two ids, which need not be those of nodes.
type Edge struct {
	Element
	Source, Target string
	Directed       bool
}

// Attribute is a column of the nodes or of the edges.
type Attribute struct {
	Name    string
	Default string
	Given   bool // some element has a value
	Varies  bool // some element has several values, each for a time
	Nested  bool // some value holds XML elements, which are skipped
	Drawing bool // it holds a position, a colour or a size
}

// Attributes are numbered in the order of their first mention.
type Attributes struct {
	List    []Attribute
	numbers map[string]int
}

// Find returns -1 for an unknown name.
func (a *Attributes) Find(name string) int {
	if number, ok := a.numbers[name]; ok {
		return number
	}
	return -1
}

// declare returns an attribute's number. Keys of one name are one attribute, as networkx declares one for each type.
func (a *Attributes) declare(name string) (int, error) {
	if number := a.Find(name); number >= 0 {
		return number, nil
	}
	if len(a.List) == MaxAttributes {
		return 0, fmt.Errorf("%.60q is one more attribute than the limit of %d", name, MaxAttributes)
	}
	if a.numbers == nil {
		a.numbers = map[string]int{}
	}
	a.numbers[name] = len(a.List)
	a.List = append(a.List, Attribute{Name: name})
	return len(a.List) - 1, nil
}

// set gives an element a value.
func (a *Attributes) set(e *Element, name, text string) error {
	number, err := a.declare(name)
	if err != nil {
		return err
	}
	e.values = append(e.values, value{number, text})
	a.List[number].Given = a.List[number].Given || text != ""
	return nil
}

// setDefault keeps an earlier default, unless there is a new one.
func (a *Attributes) setDefault(name, text string) error {
	number, err := a.declare(name)
	if err == nil && text != "" {
		a.List[number].Default = text
	}
	return err
}

// Fill writes an element's values, or else the defaults. Attribute i goes to cells[places[i]], or nowhere for -1.
func (a *Attributes) Fill(e *Element, places []int, cells []string) {
	for number, place := range places {
		if place >= 0 {
			cells[place] = a.List[number].Default
		}
	}
	for _, v := range e.values {
		if place := places[v.attribute]; place >= 0 {
			cells[place] = v.text
		}
	}
}

// Value returns one of an element's values, or else the default.
func (a *Attributes) Value(e *Element, attribute int) string {
	for _, v := range slices.Backward(e.values) {
		if v.attribute == attribute {
			return v.text
		}
	}
	return a.List[attribute].Default
}

// repeats calls visit with each run of an element's values that are of one attribute, in the file's order.
func (e *Element) repeats(visit func(run []value)) {
	slices.SortStableFunc(e.values, func(a, b value) int { return a.attribute - b.attribute })
	for first, end := 0, 0; first < len(e.values); first = end {
		for end < len(e.values) && e.values[end].attribute == e.values[first].attribute {
			end++
		}
		if end-first > 1 {
			visit(e.values[first:end])
		}
	}
}

// check refuses a graph that is empty, or that as tables would be out of all proportion to its file.
func (g *Graph) check() error {
	if len(g.Nodes) == 0 {
		return fault.Inputf("%s has no nodes", g.Path)
	}
	size := g.NodeAttributes.rowBytes()*int64(len(g.Nodes)) + g.EdgeAttributes.rowBytes()*int64(len(g.Edges))
	if size > MaxTableBytes {
		return fault.Inputf("%s: with every attribute for every node and edge, its tables take %d MiB, more than the limit of %d; "+
			"save them as Parquet, for --nodes and --edges", g.Path, size>>20, MaxTableBytes>>20)
	}
	return nil
}

func (a *Attributes) rowBytes() (size int64) {
	for _, attribute := range a.List {
		size += 1 + int64(len(attribute.Default))
	}
	return size
}
