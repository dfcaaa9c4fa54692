package predict

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/semaphore"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models"
)

// request asks for known nodes by IDs, or for one new Node.
type request struct {
	IDs    []id     `json:"ids"`
	Node   *newNode `json:"node"`
	Logits bool     `json:"logits"`
}

type newNode struct {
	ID         id             `json:"id"`
	Columns    map[string]any `json:"columns"`  // as in the table of nodes
	Features   []value        `json:"features"` // or the row of the feature matrix
	Neighbours []id           `json:"neighbours"`
	Weights    []value        `json:"weights"`
}

// id is text. A JSON number stands for its digits.
type id string

func (i *id) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || data[0] >= '0' && data[0] <= '9' {
		*i = id(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(i))
}

// value is a number that refuses null, which would otherwise pass for 0.
type value float32

func (v *value) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return errors.New("null is not a number")
	}
	return json.Unmarshal(data, (*float32)(v))
}

func texts(ids []id) []string {
	plain := make([]string, len(ids))
	for i, text := range ids {
		plain[i] = string(text)
	}
	return plain
}

func floats(values []value) (plain []float32) {
	for _, number := range values {
		plain = append(plain, float32(number))
	}
	return plain
}

type response struct {
	Predictions []prediction `json:"predictions"`
}

type prediction struct {
	Node       id        `json:"node"`
	Prediction string    `json:"prediction"`
	Confidence float32   `json:"confidence"`
	Score      *float32  `json:"score,omitempty"`
	Logits     []float32 `json:"logits,omitempty"`
}

type health struct {
	Status  string      `json:"status"`
	Nodes   int         `json:"nodes"`
	Model   models.Spec `json:"model"`
	Classes []string    `json:"classes"`
}

// service answers for known nodes from one pass over the graph at its start.
type service struct {
	*predictor
	known   []float32 // logits
	answers []models.Answer
	// computing admits one new node at a time: each uses every core, and may need much memory.
	computing *semaphore.Weighted
}

func newService(ctx context.Context, p *predictor) (s *service, err error) {
	s = &service{predictor: p, computing: semaphore.NewWeighted(1)}
	if s.known, err = p.model.Logits(ctx, p.graph); err != nil {
		return nil, err
	}
	p.byID()
	s.answers, err = p.model.Answers(s.known)
	return s, err
}

func (s *service) health() health {
	return health{Status: "ok", Nodes: s.graph.Nodes(), Model: s.model.Spec, Classes: s.model.Classes}
}

func readRequest(body io.Reader) (r request, err error) {
	content, err := io.ReadAll(body)
	if err != nil {
		return r, fault.Inputf("reading the request: %w", err)
	}
	if err = decodeStrictly(content, &r); err != nil {
		return r, fault.Inputf("the request is not JSON of the documented form: %w", err)
	}
	if (r.IDs == nil) == (r.Node == nil) {
		return r, fault.Inputf(`give either "ids", a list of known nodes, or "node", a new one`)
	}
	if len(r.IDs) > maxIDs || r.Node != nil && len(r.Node.Neighbours) > maxIDs {
		return r, fault.Inputf("a request may list at most %d ids", maxIDs)
	}
	return r, nil
}

func decodeStrictly(content []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	decoder.UseNumber() // a column may hold a code too long for a float
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("text follows it at byte %d", decoder.InputOffset())
	}
	return nil
}

func (s *service) answer(ctx context.Context, body io.Reader) (response, error) {
	r, err := readRequest(body)
	if err != nil {
		return response{}, err
	}
	if r.Node != nil {
		return s.answerNew(ctx, r)
	}
	nodes, err := s.findAll("ids", texts(r.IDs))
	if err != nil {
		return response{}, err
	}
	predictions, classes := make([]prediction, len(nodes)), s.model.Spec.Classes
	for i, node := range nodes {
		predictions[i] = s.describe(r, r.IDs[i], s.answers[node], s.known[int(node)*classes:][:classes])
	}
	return response{predictions}, nil
}

func (s *service) answerNew(ctx context.Context, r request) (response, error) {
	node, err := s.resolve(r.Node)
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
	return response{[]prediction{s.describe(r, r.Node.ID, answers[0], logits)}}, nil
}

// resolve encodes a new node's columns and finds its neighbours.
func (s *service) resolve(given *newNode) (node models.NewNode, err error) {
	node = models.NewNode{Features: floats(given.Features), Weights: floats(given.Weights)}
	if err := checkWeighted(s.model, `"weights"`); node.Weights != nil && err != nil {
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
		row, err := s.model.Encoding.EncodeNode(string(given.ID), given.Columns)
		if err != nil {
			return node, err
		}
		node.Features = row.Values
	}
	node.Neighbours, err = s.findAll("neighbours", texts(given.Neighbours))
	return node, err
}

func (s *service) describe(r request, node id, answer models.Answer, logits []float32) prediction {
	p := prediction{Node: node, Prediction: s.model.Classes[answer.Class], Confidence: answer.Confidence}
	if s.model.Scored() {
		p.Score = &answer.Score
	}
	if r.Logits {
		p.Logits = logits
	}
	return p
}
