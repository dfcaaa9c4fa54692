package models

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/graph/spectral"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
)

// LogitsOf returns the rows of Logits for some nodes, in the order given. It
// computes only what lies within the model's reach of them.
func (m *Model) LogitsOf(ctx context.Context, data *dataset.Graph, nodes []int32) ([]float32, error) {
	if err := cmp.Or(m.checkGraph(data), checkNodes(data, nodes)); err != nil {
		return nil, err
	}
	around := newNeighbourhood(data, nodes)
	distinct, err := around.logits(ctx, m)
	if errors.Is(err, errWide) {
		all, err := m.Logits(ctx, data)
		if err != nil {
			return nil, err
		}
		return new(dataset.Dense(m.Spec.Classes, all)).Select(nodes).Values, nil
	}
	if err != nil {
		return nil, err
	}
	rows := make([]int32, len(nodes))
	for i, node := range nodes {
		rows[i] = around.Include(node)
	}
	return new(dataset.Dense(m.Spec.Classes, distinct)).Select(rows).Values, nil
}

// NewNode is a node that the graph does not have.
type NewNode struct {
	// Features are not yet scaled. Model.Encoding.EncodeNode makes them from a table's columns.
	// Those that the model makes from the edges are left out: they follow from the Neighbours'.
	Features []float32
	// Neighbours are its sources and, unless the graph is directed, its targets too.
	Neighbours []int32
	Weights    []float32 // one per neighbour; nil when every edge weighs 1
	// Peers are the Neighbours that hear the node although the graph is directed: with times, those of its own time.
	Peers []int32
}

// LogitsOfNew returns the logits that a node would have if it were added to the graph.
func (m *Model) LogitsOfNew(ctx context.Context, data *dataset.Graph, node NewNode) ([]float32, error) {
	around, err := m.aroundNew(data, node)
	if err != nil {
		return nil, err
	}
	return around.logits(ctx, m)
}

func (m *Model) aroundNew(data *dataset.Graph, node NewNode) (*neighbourhood, error) {
	if data.Schema.Typed() {
		return nil, fault.Inputf("a model of several tables answers only for rows of those tables; add the row to its table")
	}
	if err := cmp.Or(m.checkGraph(data), m.checkOwnWidth(len(node.Features)), checkNodes(data, node.Neighbours), node.checkValues()); err != nil {
		return nil, err
	}
	around := newNeighbourhood(data, []int32{int32(data.Nodes())})
	around.links = map[int32]float32{}
	for i, neighbour := range node.Neighbours {
		if _, repeats := around.links[neighbour]; !repeats {
			around.neighbours = append(around.neighbours, neighbour)
		} else if data.Adjacency.Weights == nil && node.Weights == nil {
			continue // as in an edge list, only weights add up
		}
		around.links[neighbour] += weightAt(node.Weights, i)
	}
	features := slices.Concat(node.Features, around.deriveFeatures(m.Encoding.FromGraph()))
	around.added, around.heard = new(dataset.Dense(len(features), features)), around.links
	if data.Directed {
		around.heard = map[int32]float32{}
		for _, peer := range node.Peers {
			around.heard[peer] = around.links[peer]
		}
	}
	return around, nil
}

func (m *Model) checkOwnWidth(features int) error {
	if m.Encoding.FromGraph() == nil {
		return m.checkWidth(features)
	}
	if own := m.Encoding.Width(); features != own {
		return fault.Inputf("the node has %d features, and the model takes %d beside those that it makes from the edges", features, own)
	}
	return nil
}

func (n NewNode) checkValues() error {
	switch {
	case slices.ContainsFunc(n.Features, notFinite):
		return fault.Inputf("the node's features must be finite")
	case n.Weights != nil && len(n.Weights) != len(n.Neighbours):
		return fault.Inputf("the node has %d neighbours and %d weights", len(n.Neighbours), len(n.Weights))
	case slices.ContainsFunc(n.Weights, func(weight float32) bool { return weight < 0 || notFinite(weight) }):
		return fault.Inputf("the weights of edges must be finite and not negative")
	}
	return nil
}

func notFinite(value float32) bool { return !(math.Abs(float64(value)) <= math.MaxFloat32) }

func checkNodes(data *dataset.Graph, nodes []int32) error {
	for _, node := range nodes {
		if node < 0 || int(node) >= data.Examples() {
			return fault.Inputf("there is no node %d in a graph of %d", node, data.Examples())
		}
	}
	return nil
}

func weightAt(weights []float32, edge int) float32 {
	if weights == nil {
		return 1
	}
	return weights[edge]
}

// neighbourhood is the nodes within a model's reach of a few seeds.
type neighbourhood struct {
	*graph.Frontier
	data *dataset.Graph

	// A new node is the only seed, and has the number after the graph's last.
	added      *dataset.Features
	neighbours []int32
	// links weighs its edge from each neighbour, and heard its edge to each.
	links, heard map[int32]float32
}

func newNeighbourhood(data *dataset.Graph, seeds []int32) *neighbourhood {
	n := &neighbourhood{Frontier: graph.NewFrontier(data.Nodes()+1, data.Nodes()+1), data: data}
	n.Restart(seeds)
	return n
}

// deriveFeatures returns those that the new node has from its edges.
func (n *neighbourhood) deriveFeatures(made *dataset.GraphFeatures) []float32 {
	if made == nil {
		return nil
	}
	sources := make([]spectral.Neighbour, len(n.neighbours))
	for i, neighbour := range n.neighbours {
		sources[i] = spectral.Neighbour{Vector: made.VectorOf(&n.data.Features, int(neighbour)), Weight: n.links[neighbour]}
	}
	return made.OfNew(sources)
}

// edges returns those into each row so far.
func (n *neighbourhood) edges() graph.Adjacency {
	if n.added == nil {
		return n.data.Adjacency.Sample(n.Rows, graph.EveryNeighbour, nil)
	}
	known := n.data.Adjacency.Sample(n.Rows[1:], graph.EveryNeighbour, nil)
	edges := graph.Adjacency{Offsets: []int32{0, int32(len(n.neighbours))}, Sources: slices.Clone(n.neighbours)}
	for _, neighbour := range n.neighbours {
		edges.Weights = append(edges.Weights, n.links[neighbour])
	}
	for row, node := range n.Rows[1:] {
		for edge := known.Offsets[row]; edge < known.Offsets[row+1]; edge++ {
			edges.Sources, edges.Weights = append(edges.Sources, known.Sources[edge]), append(edges.Weights, weightAt(known.Weights, int(edge)))
		}
		if weight, linked := n.heard[node]; linked {
			edges.Sources, edges.Weights = append(edges.Sources, n.Rows[0]), append(edges.Weights, weight)
		}
		edges.Offsets = append(edges.Offsets, int32(len(edges.Sources)))
	}
	return edges
}

// degrees returns the degree in the whole graph of each of some nodes.
func (n *neighbourhood) degrees(nodes []int32) []float32 {
	degrees := make([]float32, len(nodes))
	for row, node := range nodes {
		if int(node) == n.data.Nodes() {
			for _, neighbour := range n.neighbours {
				degrees[row] += n.links[neighbour]
			}
			continue
		}
		degrees[row] = n.data.Adjacency.Degree(int(node)) + n.heard[node]
	}
	return degrees
}

// errWide says that a pass over the whole graph, which can use files, must take the place of a neighbourhood.
var errWide = errors.New("the neighbourhood does not fit the memory budget")

// outgrowsPlan reports whether one more hop might take more memory than a scratch.Plan leaves.
func (n *neighbourhood) outgrowsPlan(m *Model) bool {
	plan := scratch.Followed()
	if plan.Least == 0 || n.added != nil {
		return false
	}
	var edges int64
	for _, node := range n.Rows {
		edges += int64(len(n.data.Adjacency.SourcesOf(int(node))))
	}
	const word, perEdge = 4, 3 // its source, with and without self loops, and its weight
	rows := min(int64(len(n.Rows))+edges, int64(n.data.Nodes()))
	perRow := int64(len(n.data.Features.Values)/max(n.data.Features.Rows, 1) + m.Spec.Hidden)
	return word*(perEdge*edges+perRow*rows) > plan.Window()
}

// logits runs the model for the seeds.
func (n *neighbourhood) logits(ctx context.Context, m *Model) ([]float32, error) {
	x, known, err := n.excerpt(m)
	if err != nil {
		return nil, err
	}
	return m.run(ctx, x, known)
}

// excerpt grows the neighbourhood to the model's reach. It also returns the labels that the model may read there.
func (n *neighbourhood) excerpt(m *Model) (*excerpt, task.Rows, error) {
	hops := make([]program.Hop, program.Compile(m.Spec, program.Options{}).Hops())
	for hop := range hops {
		if n.outgrowsPlan(m) {
			return nil, task.Rows{}, errWide
		}
		edges := n.edges()
		n.Admit(edges.Sources, func([]int32) {})
		sources := n.Rows
		hops[hop] = program.Hop{Adjacency: edges, Own: len(sources), Degrees: func() []float32 { return n.degrees(sources) }}
	}
	if n.data.Schema.Typed() {
		return n.typedExcerpt(m, hops)
	}
	features := graph.Gather(&n.data.Features, len(n.Rows), func(row int) (*dataset.Features, int) {
		if int(n.Rows[row]) == n.data.Nodes() {
			return n.added, 0
		}
		return &n.data.Features, int(n.Rows[row])
	})
	return &excerpt{features: []dataset.Features{features}, hops: hops}, m.knownOf(n.data, n.Rows), nil
}

func (n *neighbourhood) typedExcerpt(m *Model, hops []program.Hop) (*excerpt, task.Rows, error) {
	x := &excerpt{hops: hops, grouping: n.data.Sets.Group(n.Rows)}
	nodes := n.data.Sets.Within(n.Rows, x.grouping)
	for nodeType, features := range n.data.FeaturesByType() {
		x.features = append(x.features, features.Select(nodes[nodeType]))
	}
	return x, m.knownOf(n.data, nodes[0]), nil
}
