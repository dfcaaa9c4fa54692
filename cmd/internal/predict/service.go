package predict

import (
	"cmp"
	"context"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/models"
)

// response makes its predictions one at a time, as they are written: together they can fill hundreds of MiB.
type response struct {
	rows   int
	logits int // in each row, with the probabilities of tags
	row    func(int) prediction
	list   func(int) list // in place of row, from a model that ranks
}

type prediction struct {
	Row           *int               `json:"row,omitempty"` // beside a key
	Node          id                 `json:"node"`
	Kind          string             `json:"kind,omitempty"`
	Prediction    any                `json:"prediction"` // text, or a number
	Confidence    float32            `json:"confidence,omitzero"`
	Score         *float32           `json:"score,omitempty"`
	Low           *float32           `json:"low,omitempty"`
	High          *float32           `json:"high,omitempty"`
	Tags          []string           `json:"tags,omitzero"`
	Probabilities map[string]float32 `json:"probabilities,omitempty"`
	Logits        []float32          `json:"logits,omitempty"`
	Drift         []string           `json:"drift,omitempty"`
	Reasons       []reason           `json:"reasons,omitzero"`
}

type health struct {
	Status    string            `json:"status"`
	Nodes     int               `json:"nodes"`
	Model     models.Spec       `json:"model"`
	LabelType dataset.LabelType `json:"label_type,omitempty"`
	Classes   []string          `json:"classes"`
}

// service answers for known nodes from one pass over the graph at its start.
type service struct {
	*predictor
	known       []float32 // logits
	answers     []models.Answer
	recommender *models.Recommender // in place of those, for a model that embeds
	explainer   *models.Explainer
	driftOf     func(features *dataset.Features, row, degree int) []string
	admission
}

func newService(ctx context.Context, p *predictor) (s *service, err error) {
	s = &service{predictor: p, admission: newAdmission()}
	p.byID()
	if p.model.Embeds {
		s.recommender, err = p.recommender(ctx)
		return s, err
	}
	if s.known, err = p.logits(ctx, nil); err != nil {
		return nil, err
	}
	if s.explainer, err = p.model.Explainer(p.graph); err != nil {
		return nil, err
	}
	s.driftOf = p.model.Profile.NodeDrift(p.graph, p.model.Encoding)
	s.answers, err = p.model.Answers(s.known)
	return s, err
}

func (s *service) health() health {
	return health{Status: "ok", Nodes: s.graph.Examples(), Model: s.model.Spec, LabelType: s.model.LabelType, Classes: s.model.Classes}
}

func (s *service) answer(ctx context.Context, body []byte) (response, error) {
	return s.answerWith(ctx, body, nil)
}

// answerWith adds reasons, unless the explainer is nil.
func (s *service) answerWith(ctx context.Context, body []byte, explainer *models.Explainer) (response, error) {
	if err := s.decoding.Acquire(ctx, int64(len(body))); err != nil {
		return response{}, err
	}
	defer s.decoding.Release(int64(len(body)))
	if s.recommender != nil {
		return s.rank(ctx, body)
	}
	r, err := parseRequest(body)
	if err != nil {
		return response{}, err
	}
	if r.IDs == nil {
		return s.answerNew(ctx, r, explainer)
	}
	nodes, err := s.findAll("ids", r.IDs)
	if err != nil {
		return response{}, err
	}
	reasons, err := s.reasonsFor(ctx, explainer, nodes)
	if err != nil {
		return response{}, err
	}
	classes, shown := s.model.Spec.Classes, s.logitsShown(r)
	return response{rows: len(nodes), logits: shown + len(s.model.Thresholds), row: func(i int) prediction {
		node := int(nodes[i])
		scratch.Visit()
		p := s.describe(id(s.graph.ID(node)), s.answers[node], s.known[node*classes:][:shown])
		if s.model.Encoding.OfTables().Keyed() {
			p.Row = &node
		}
		if reasons != nil {
			p.Reasons = reasons[i]
		}
		p.Drift = s.driftOf(&s.graph.Features, node, len(s.graph.Adjacency.SourcesOf(node)))
		return p
	}}, nil
}

func (s *service) logitsShown(r request) int {
	if r.Logits {
		return s.model.Spec.Classes
	}
	return 0
}

func (s *service) answerNew(ctx context.Context, r request, explainer *models.Explainer) (response, error) {
	node, err := s.resolveNew(r)
	if err != nil {
		return response{}, err
	}
	if err := s.computing.Acquire(ctx, 1); err != nil {
		return response{}, err
	}
	defer s.computing.Release(1)
	logits, err := s.model.LogitsOfNew(ctx, s.graph, node)
	if err != nil {
		return response{}, err
	}
	answers, err := s.model.Answers(logits)
	if err != nil {
		return response{}, err
	}
	only := s.describe(cmp.Or(r.Node, &newNode{}).ID, answers[0], logits[:s.logitsShown(r)])
	only.Drift = s.driftOf(&dataset.Features{Rows: 1, Cols: len(node.Features), Values: node.Features}, 0, len(node.Neighbours))
	if explainer != nil {
		explanation, err := explainer.ExplainNew(ctx, node)
		if err != nil {
			return response{}, err
		}
		only.Reasons = s.reasons(explanation)
	}
	return response{rows: 1, logits: len(only.Logits), row: func(int) prediction { return only }}, nil
}

// resolve encodes a new node's columns and finds its neighbours.
func (s *service) resolve(given *newNode) (node models.NewNode, err error) {
	node = models.NewNode{Features: given.Features, Weights: given.Weights}
	if err := checkWeighted(s.model, `"weights"`, node.Weights != nil); err != nil {
		return node, err
	}
	if err := s.checkKinds(given); err != nil {
		return node, err
	}
	switch _, known := s.find(string(given.ID)); {
	case known:
		return node, fault.Inputf(`the graph already has a node %.60q; ask for it with "ids", or give the new one another id`, given.ID)
	case given.Features != nil && given.Columns != nil:
		return node, fault.Inputf(`give the node "columns" or "features", not both`)
	case given.Features == nil && s.model.Encoding == nil:
		return node, fault.Inputf(`the model was trained on a matrix, so the node needs "features": a list of %d numbers`, s.model.Spec.Features)
	case given.Features == nil:
		row, err := s.model.Encoding.EncodeNode(string(given.ID), plainCells(given.Columns))
		if err != nil {
			return node, err
		}
		node.Features = row.Values
	}
	node.Neighbours, err = s.findAll("neighbours", given.Neighbours)
	if err != nil {
		return node, err
	}
	return s.withEdges(node, given)
}

// checkKinds wants a new node to say its kind, if there are two, and its neighbours to be of the other.
func (s *service) checkKinds(given *newNode) error {
	if !s.model.Encoding.HasKinds() {
		return nil
	}
	if err := s.model.Encoding.CheckKind(string(given.ID)); err != nil {
		return fault.Inputf("id: %w", err)
	}
	kind, _ := graph.SplitID(string(given.ID), true)
	for _, neighbour := range given.Neighbours {
		if other, _ := graph.SplitID(neighbour, true); other == kind {
			return fault.Inputf("neighbours: %.60q is of the node's own kind, and the model knows only edges between the two kinds", neighbour)
		}
	}
	return nil
}

func (s *service) describe(node id, answer models.Answer, logits []float32) prediction {
	kind, own := graph.SplitID(string(node), s.model.Encoding.HasKinds())
	p := prediction{Node: id(own), Kind: kind, Prediction: s.model.Text(answer), Confidence: answer.Confidence, Logits: logits}
	switch {
	case s.model.Scored():
		p.Score = &answer.Score
	case answer.Tagged != nil:
		p.Tags, p.Probabilities = graph.Pick(s.model.Classes, answer.Tagged.Tags), map[string]float32{}
		for tag, probability := range answer.Tagged.Probabilities {
			p.Probabilities[s.model.Classes[tag]] = probability
		}
	case s.model.Amount != nil:
		p.Prediction = answer.Amount
		if s.model.Amount.Margins != nil {
			p.Low, p.High = &answer.Low, &answer.High
		}
	}
	return p
}
