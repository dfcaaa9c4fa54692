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
type Schema struct {
	Types     []NodeType `json:"types"`
	Relations []Relation `json:"relations"`
}

// NodeType is a kind of node with input weights of its own.
type NodeType struct {
	Name     string `json:"name"`
	Features int    `json:"features"` // at least 1
}

// Relation is a kind of edge with weights of its own, from the nodes of one type to those of another, or the same.
type Relation struct {
	Name string `json:"name"`
	From int    `json:"from"`
	To   int    `json:"to"`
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

// Sets returns the range of nodes of each type, which has one for each row of its features.
func (s Schema) Sets(features []Features) (sets NodeSets) {
	var first int32
	for i, t := range s.Types {
		sets = append(sets, NodeSet{Name: t.Name, First: first, Count: int32(features[i].Rows)})
		first += sets[i].Count
	}
	return sets
}

// Equal reports whether two schemas are the same.
func (s Schema) Equal(other Schema) bool {
	return slices.Equal(s.Types, other.Types) && slices.Equal(s.Relations, other.Relations)
}

// Check refuses a schema that is not whole.
func (s Schema) Check() error {
	if len(s.Types) > MaxTypes || len(s.Relations) > MaxRelations {
		return fmt.Errorf("%d types of node and %d relations are more than the limits of %d and %d",
			len(s.Types), len(s.Relations), MaxTypes, MaxRelations)
	}
	for _, t := range s.Types {
		if t.Features < 1 {
			return fmt.Errorf("the type of node %q has %d features, and needs at least one", t.Name, t.Features)
		}
	}
	for _, r := range s.Relations {
		if min(r.From, r.To) < 0 || max(r.From, r.To) >= len(s.Types) {
			return fmt.Errorf("the relation %q joins types %d and %d, of %d", r.Name, r.From, r.To, len(s.Types))
		}
	}
	return nil
}
