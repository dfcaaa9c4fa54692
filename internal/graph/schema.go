package graph

import (
	"fmt"
	"slices"
)

// Limits on a schema's size.
const (
	MaxTypes     = 1024
	MaxRelations = 4096
)

// Schema is all that a model knows of a typed graph: nothing in it depends on how many nodes there are.
// It is empty for a plain graph, which counts as one type with one relation.
//
// Type t has the nodes of the graph's set t. The first type is the examples: only they have labels, splits and answers.
// The types' features lie side by side, so a node has values only in the columns of its own type.
type Schema struct {
	Types     []NodeType `json:"types"`
	Relations []Relation `json:"relations"`
}

// NodeType is a kind of node with input weights of its own.
type NodeType struct {
	Name     string `json:"name"`
	Features int    `json:"features"` // at least 1
	// Through says that a node stands for an edge with features, such as a row's age as an example sees it.
	// It keeps no state and takes no layer of its own: it passes on its features joined with its sources' state.
	Through bool `json:"through,omitempty"`
}

// Relation is a kind of edge with weights of its own, from the nodes of one type to those of another, or the same.
type Relation struct {
	Name string `json:"name"`
	From int    `json:"from"`
	To   int    `json:"to"`
	// Sum adds up a node's sources by the weights of their edges, which may carry a count. Otherwise the
	// architecture combines them, as by their weighted mean.
	Sum bool `json:"sum,omitempty"`
}

// Typed reports whether there is a schema.
func (s Schema) Typed() bool { return len(s.Types) > 0 }

// OrPlain returns the schema, or for an empty one that of a plain graph with so many features.
func (s Schema) OrPlain(features int) Schema {
	if s.Typed() {
		return s
	}
	return Schema{Types: []NodeType{{Features: features}}, Relations: []Relation{{}}}
}

// Equal reports whether two schemas are the same.
func (s Schema) Equal(other Schema) bool {
	return slices.Equal(s.Types, other.Types) && slices.Equal(s.Relations, other.Relations)
}

// FirstColumn returns where a type's features start. For the number of types it returns the width of all.
func (s Schema) FirstColumn(nodeType int) (column int) {
	for _, t := range s.Types[:nodeType] {
		column += t.Features
	}
	return column
}

// Check refuses a schema that is not whole, or whose features are not so many in all.
func (s Schema) Check(features int) error {
	if len(s.Types) > MaxTypes || len(s.Relations) > MaxRelations {
		return fmt.Errorf("%d types of node and %d relations are more than the limits of %d and %d",
			len(s.Types), len(s.Relations), MaxTypes, MaxRelations)
	}
	for i, t := range s.Types {
		if t.Features < 1 || t.Features > features || t.Through && i == 0 {
			return fmt.Errorf("the type of node %q is malformed: %+v", t.Name, t)
		}
	}
	for _, r := range s.Relations {
		if min(r.From, r.To) < 0 || max(r.From, r.To) >= len(s.Types) || s.Types[r.From].Through && s.Types[r.To].Through {
			return fmt.Errorf("the relation %q is malformed: %+v", r.Name, r)
		}
	}
	if width := s.FirstColumn(len(s.Types)); s.Typed() && width != features {
		return fmt.Errorf("the types of node have %d features in all, and the graph has %d", width, features)
	}
	return nil
}
