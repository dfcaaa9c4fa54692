package predict

import (
	"cmp"
	"context"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
	"github.com/kerf-gnn/kerf/models"
)

// maxMatches is the most that all lists of one reply may hold.
const maxMatches = 200_000

// rankingRequest asks for the Top targets of known sources by IDs or of one new Node, or for the nodes Similar to one.
type rankingRequest struct {
	IDs     idList   `json:"ids"`
	Node    *newNode `json:"node"`
	Similar *id      `json:"similar"`
	Top     *int     `json:"top"`
}

// list is one node's answer.
type list struct {
	Node    id      `json:"node"`
	Kind    string  `json:"kind,omitempty"`
	Targets []match `json:"targets,omitzero"`
	Similar []match `json:"similar,omitzero"`
}

type match struct {
	Node  id      `json:"node"`
	Kind  string  `json:"kind,omitempty"`
	Score float32 `json:"score"`
}

func parseRankingRequest(content []byte) (r rankingRequest, n int, err error) {
	if err := decodeRequest(content, &r); err != nil {
		return r, 0, err
	}
	n = *cmp.Or(r.Top, new(ranking.Cutoff))
	switch {
	case countTrue(r.IDs != nil, r.Node != nil, r.Similar != nil) != 1:
		return r, 0, fault.Inputf(`give one of "ids", a list of known sources; "node", a new one; and "similar", an id`)
	case n < 1 || n > maxMatches/max(len(r.IDs), 1):
		return r, 0, fault.Inputf(`"top" must be at least 1, and all lists together may hold at most %d nodes`, maxMatches)
	}
	return r, n, nil
}

// rank answers a request to a model that embeds.
func (s *service) rank(ctx context.Context, body []byte) (response, error) {
	r, n, err := parseRankingRequest(body)
	if err != nil {
		return response{}, err
	}
	if err := s.computing.Acquire(ctx, 1); err != nil {
		return response{}, err
	}
	defer s.computing.Release(1)
	var ids []string
	lists := make([][]models.Match, 1)
	switch {
	case r.Similar != nil:
		ids = []string{string(*r.Similar)}
		lists[0], err = s.similar(ctx, ids, n)
	case r.Node != nil:
		ids = []string{s.nameNew(string(r.Node.ID))}
		lists[0], err = s.topOfNew(ctx, ids[0], r.Node, n)
	default:
		ids = s.ofKind(sourceKind, r.IDs)
		lists, err = s.top(ctx, ids, n)
	}
	return response{rows: len(ids), logits: n, list: func(i int) list {
		kind, own := graph.SplitID(ids[i], s.graph.Sets != nil)
		if r.Similar != nil {
			return list{Node: id(own), Kind: kind, Similar: s.describeMatches(lists[i])}
		}
		return list{Node: id(own), Kind: kind, Targets: s.describeMatches(lists[i])}
	}}, err
}

func (s *service) similar(ctx context.Context, only []string, n int) ([]models.Match, error) {
	nodes, err := s.findAll("similar", only)
	if err != nil {
		return nil, err
	}
	return s.recommender.Similar(ctx, nodes[0], n)
}

func (s *service) top(ctx context.Context, ids []string, n int) ([][]models.Match, error) {
	sources, err := s.findAll("ids", ids)
	if err != nil {
		return nil, err
	}
	return s.recommender.Top(ctx, sources, n)
}

func (s *service) topOfNew(ctx context.Context, source string, given *newNode, n int) (_ []models.Match, err error) {
	if kind, _ := graph.SplitID(source, true); s.graph.Sets != nil && kind != s.graph.Sets[sourceKind].Name {
		return nil, fault.Inputf("only a %s has best targets, and %.60q is none", s.graph.Sets[sourceKind].Name, source)
	}
	given.ID, given.Neighbours = id(source), s.ofKind(targetKind, given.Neighbours)
	if given.Features == nil {
		if given.Features, err = s.featuresOfNew(source, plainCells(given.Columns)); err != nil {
			return nil, err
		}
		given.Features, given.Columns = append(vector{}, given.Features...), nil
	}
	node, err := s.resolve(given)
	if err != nil {
		return nil, err
	}
	return s.recommender.TopOfNew(ctx, node, n)
}

func (s *service) describeMatches(matches []models.Match) []match {
	described := make([]match, len(matches))
	for i, m := range matches {
		kind, own := graph.SplitID(s.graph.ID(int(m.Node)), s.graph.Sets != nil)
		described[i] = match{id(own), kind, m.Score}
	}
	return described
}
