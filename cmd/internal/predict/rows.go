package predict

import (
	"encoding/json"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models"
)

// newRow is a row of the table of edges, for a model of --task edge.
type newRow struct {
	Columns map[string]cell `json:"columns"` // as in that table, with its ends and its time
	// Source and Target are the columns of an end that the table of nodes does not have.
	Source map[string]cell `json:"source"`
	Target map[string]cell `json:"target"`
}

// resolveNew returns the request's new node, or its new row as one.
func (s *service) resolveNew(r request) (node models.NewNode, err error) {
	ofRows := s.model.Encoding.OfRows() != nil
	switch {
	case s.model.Spec.Schema.Typed():
		return node, fault.Inputf(`a model of a database answers only for "ids"; add the row to its table, and start the server again`)
	case r.Row == nil && ofRows:
		return node, fault.Inputf(`"node": the model answers for rows of the edges (--task edge); give "row"`)
	case r.Row == nil:
		return s.resolve(r.Node)
	case !ofRows:
		return node, fault.Inputf(`"row": the model answers for nodes; give "node"`)
	}
	node.Features, node.Neighbours, err = s.graph.EncodeRow(plainCells(r.Row.Columns), plainCells(r.Row.Source), plainCells(r.Row.Target))
	return node, err
}

// rowPrediction names a row in place of a node. A new row has no number.
type rowPrediction struct {
	Row  json.Number `json:"row,omitempty"`
	Node *id         `json:"node,omitempty"` // hides the prediction's
	prediction
}

// about returns the prediction as a reply has it.
func (p prediction) about(rows bool) any {
	if rows {
		return rowPrediction{Row: json.Number(p.Node), prediction: p}
	}
	return p
}
