package predict

import (
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models"
)

// withEdges leaves a new node the edges that it may know of, and gives it the features that come of them.
func (s *service) withEdges(node models.NewNode, given *newNode) (models.NewNode, error) {
	wanted := s.model.Encoding.OfEdges() != nil && given.Features == nil
	switch {
	case !wanted && given.EdgeColumns != nil:
		return node, fault.Inputf(`"edge_columns" go with "columns", for a model that was trained with --edge-features; leave them out`)
	case wanted && len(given.EdgeColumns) != len(node.Neighbours):
		return node, fault.Inputf(`the model was trained with --edge-features, so "edge_columns" needs an object for each of the %d neighbours`,
			len(node.Neighbours))
	}
	node, known, err := s.asOfItsTime(node, given)
	if err != nil {
		return node, err
	}
	if wanted {
		cells := make([]map[string]any, len(known))
		for i, edge := range known {
			cells[i] = plainCells(given.EdgeColumns[edge])
		}
		more, err := s.graph.EncodeEdges(s.model.Encoding, node.Neighbours, cells)
		if err != nil {
			return node, err
		}
		node.Features = append(node.Features, more...)
	}
	if given.Features != nil || !s.model.Encoding.HasOnward() {
		return node, nil
	}
	more, err := s.graph.EncodeOnward(s.model.Encoding, plainCells(given.Columns), node.Neighbours)
	node.Features = append(node.Features, more...)
	return node, err
}
