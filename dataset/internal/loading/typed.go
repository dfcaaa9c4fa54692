package loading

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// NewTypedGraph returns a directed graph with a node for each row of each type's features, all of them unlabelled and
// in no split. There is an edge list for each relation, whose ends are numbered within their own types.
// A node's edges keep the order of their lists, and repeats are not merged.
func NewTypedGraph(schema graph.Schema, features []graph.Features, edges []arrays.Edges) (*Graph, error) {
	if len(features) != len(schema.Types) || len(edges) != len(schema.Relations) || !schema.Typed() {
		return nil, fmt.Errorf("a schema of %d types and %d relations got %d matrices and %d edge lists",
			len(schema.Types), len(schema.Relations), len(features), len(edges))
	}
	if err := schema.Check(); err != nil {
		return nil, fault.Inputf("%w", err)
	}
	g := &Graph{Directed: true, Schema: schema, Sets: schema.Sets(features), Features: features[0], OtherFeatures: features[1:]}
	nodes := 0
	for i, t := range schema.Types {
		if features[i].Cols != t.Features {
			return nil, fmt.Errorf("%s has %d features, and its matrix %d", t.Name, t.Features, features[i].Cols)
		}
		nodes += features[i].Rows
	}
	if err := arrays.CheckLimit("nodes", nodes, arrays.MaxNodes); err != nil {
		return nil, err
	}
	if err := g.relate(nodes, edges); err != nil {
		return nil, err
	}
	g.Labels = slices.Repeat([]int32{graph.Unlabelled}, nodes)
	g.Splits = make([]graph.Split, nodes)
	return g, nil
}

// relate sorts the relations' edges by target into one adjacency. It drops self loops.
func (g *Graph) relate(nodes int, lists []arrays.Edges) error {
	next := make([]int32, nodes+2) // counted two places on, so that filling leaves the offsets behind
	listed, weighted := 0, false
	for index, list := range lists {
		if err := g.checkEnds(g.Schema.Relations[index], list); err != nil {
			return err
		}
		listed += len(list.Sources)
		weighted = weighted || list.Weights != nil
	}
	if err := arrays.CheckLimit("edges", listed, arrays.MaxEdges); err != nil {
		return err
	}
	g.eachEdge(lists, func(_, _ int, _, target int32) { next[target+2]++ })
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	kept := int(next[nodes+1])
	a := graph.Adjacency{Offsets: next[:nodes+1], Sources: make([]int32, kept), Relations: make([]uint16, kept)}
	if weighted {
		a.Weights = slices.Repeat([]float32{1}, kept)
	}
	g.eachEdge(lists, func(relation, edge int, source, target int32) {
		place := next[target+1]
		next[target+1]++
		a.Sources[place], a.Relations[place] = source, uint16(relation)
		if weights := lists[relation].Weights; weights != nil {
			a.Weights[place] = weights[edge]
		}
	})
	g.Adjacency, g.Merged.SelfLoops = a, listed-kept
	return nil
}

func (g *Graph) checkEnds(relation graph.Relation, list arrays.Edges) error {
	outside := func(ends []int32, nodeType int) bool {
		return len(ends) > 0 && (slices.Min(ends) < 0 || slices.Max(ends) >= g.Sets[nodeType].Count)
	}
	if len(list.Targets) != len(list.Sources) || list.Weights != nil && len(list.Weights) != len(list.Sources) ||
		outside(list.Sources, relation.From) || outside(list.Targets, relation.To) {
		return fmt.Errorf("the edges of %s do not fit the nodes that they join", relation.Name)
	}
	return nil
}

// eachEdge visits all but the self loops, with their ends as numbers of the whole graph.
func (g *Graph) eachEdge(lists []arrays.Edges, visit func(relation, edge int, source, target int32)) {
	for index, list := range lists {
		relation := g.Schema.Relations[index]
		firstSource, firstTarget := g.Sets[relation.From].First, g.Sets[relation.To].First
		for edge, source := range list.Sources {
			if target := firstTarget + list.Targets[edge]; firstSource+source != target {
				visit(index, edge, firstSource+source, target)
			}
		}
	}
}
