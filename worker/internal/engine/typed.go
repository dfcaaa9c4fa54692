package engine

import (
	"errors"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/partition"
)

// divideByType gives the shard the rows and the halo of each type, and the edges of each relation. It is collective.
func (e *Engine) divideByType(s *shard, local *partition.Local) error {
	schema, sets := e.assignment.Model.Schema, e.assignment.Sets
	features := append([]graph.Features{local.Features}, local.OtherFeatures...)
	if len(sets) != len(schema.Types) || len(features) != len(sets) {
		return errOtherSchema
	}
	sources := slices.Concat(local.Nodes, local.Halo)
	grouping := sets.Group(sources)
	own, totals := grouping.Among(len(local.Nodes)), make([]float64, len(sets))
	for index, nodes := range sets.Within(sources, grouping) {
		if features[index].Rows != own[index] || features[index].Cols != schema.Types[index].Features {
			return errOtherSchema
		}
		var owners []int32
		for _, member := range grouping.Members[index][own[index]:] {
			owners = append(owners, local.HaloOwners[int(member)-len(local.Nodes)])
		}
		numbered := newNumbering(nodes[:own[index]], nodes[own[index]:], owners)
		s.types = append(s.types, &nodeType{e.newFrontier(numbered), nodes[:own[index]]})
		totals[index] = float64(own[index])
	}
	edges, err := grouping.Split(&local.Adjacency, schema.Relations)
	if err != nil {
		return err
	}
	for index, described := range schema.Relations {
		s.relations = append(s.relations, &relation{Relation: described, adjacency: edges[index]})
	}
	err = e.peers.allReduce(totals)
	for _, total := range totals {
		s.totals = append(s.totals, int(total))
	}
	return err
}

var errOtherSchema = errors.New("the parts' types of node are not the model's")
