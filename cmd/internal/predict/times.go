package predict

import (
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/models"
)

// asOfItsTime leaves a new node the neighbours that a table with the same times would give it, and returns their
// places among those given.
func (s *service) asOfItsTime(node models.NewNode, given *newNode) (_ models.NewNode, kept []int32, _ error) {
	timing, all := s.model.Encoding.Timing(), graph.Span(0, len(node.Neighbours))
	switch {
	case timing == nil && given.Times != nil:
		return node, nil, fault.Inputf(`"times": the model was trained without --time-column; leave them out`)
	case timing == nil || !s.model.Spec.NeedsEdges() && given.EdgeColumns == nil || len(node.Neighbours) == 0:
		return node, all, nil
	case s.graph.Times == nil:
		return node, nil, fault.Inputf("the graph was loaded without the nodes' times, so a new node can have no neighbours")
	case node.Weights != nil && len(node.Weights) != len(node.Neighbours):
		return node, all, nil // which the model refuses
	}
	links, err := s.graph.LinkNew(timing, plainCells(given.Columns), node.Neighbours, given.Times)
	if err != nil {
		return node, nil, err
	}
	known := models.NewNode{Features: node.Features}
	for i, link := range links {
		if !link.ToNew {
			continue
		}
		known.Neighbours, kept = append(known.Neighbours, node.Neighbours[i]), append(kept, int32(i))
		if link.FromNew {
			known.Peers = append(known.Peers, node.Neighbours[i])
		}
		if node.Weights != nil {
			known.Weights = append(known.Weights, node.Weights[i])
		}
	}
	return known, kept, nil
}
