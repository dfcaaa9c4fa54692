package models

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// LogitsOf returns the rows of Logits for some nodes, in the order given. It
// computes only what lies within the model's reach of them.
func (m *Model) LogitsOf(ctx context.Context, graph *dataset.Graph, nodes []int32) ([]float32, error) {
	if err := cmp.Or(m.checkWidth(graph.Features.Cols), checkNodes(graph, nodes)); err != nil {
		return nil, err
	}
	around := newNeighbourhood(graph, graph.Adjacency.Weights != nil)
	for _, node := range nodes {
		around.rowOf(node)
	}
	distinct, err := around.logits(ctx, m, len(around.nodes), nil)
	if err != nil {
		return nil, err
	}
	rows := make([]int32, len(nodes))
	for i, node := range nodes {
		rows[i] = around.rowOf(node)
	}
	return new(dataset.Dense(m.Spec.Classes, distinct)).Select(rows).Values, nil
}

// NewNode is a node that the graph does not have.
type NewNode struct {
	// Features are not yet scaled. Model.Encoding.EncodeNode makes them from a table's columns.
	Features []float32
	// Neighbours are its sources and, unless the graph is directed, its targets too.
	Neighbours []int32
	Weights    []float32 // one per neighbour; nil when every edge weighs 1
}

// LogitsOfNew returns the logits that a node would have if it were added to the graph.
func (m *Model) LogitsOfNew(ctx context.Context, graph *dataset.Graph, node NewNode) ([]float32, error) {
	if err := cmp.Or(m.checkWidth(graph.Features.Cols), m.checkWidth(len(node.Features)), checkNodes(graph, node.Neighbours), node.checkValues()); err != nil {
		return nil, err
	}
	around := newNeighbourhood(graph, graph.Adjacency.Weights != nil || node.Weights != nil)
	around.rowOf(int32(graph.Nodes()))
	for i := 0; i < len(node.Neighbours) && m.Spec.NeedsEdges(); i++ {
		row, weight := around.rowOf(node.Neighbours[i]), weightAt(node.Weights, i)
		if int(row) > len(around.links) {
			around.links = append(around.links, weight)
		} else if around.weighted { // as in an edge list, repeats add up
			around.links[row-1] += weight
		}
	}
	return around.logits(ctx, m, 1, new(dataset.Dense(len(node.Features), node.Features)))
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

func checkNodes(graph *dataset.Graph, nodes []int32) error {
	for _, node := range nodes {
		if node < 0 || int(node) >= graph.Nodes() {
			return fault.Inputf("there is no node %d in a graph of %d", node, graph.Nodes())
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

// neighbourhood numbers nodes in the order of their distance from the first
// few, so that each layer's targets are the first of its sources.
type neighbourhood struct {
	graph    *dataset.Graph
	weighted bool

	nodes     []int32 // by row; a new node is row 0 and has the number after the graph's last
	rows      []int32 // by node, its row plus one
	adjacency dataset.Adjacency
	// links[i] weighs the edge between a new node and row i+1.
	links []float32
}

func newNeighbourhood(graph *dataset.Graph, weighted bool) *neighbourhood {
	return &neighbourhood{graph: graph, weighted: weighted, rows: make([]int32, graph.Nodes()+1), adjacency: dataset.Adjacency{Offsets: []int32{0}}}
}

// rowOf gives a node the next row, if it has none.
func (n *neighbourhood) rowOf(node int32) int32 {
	if n.rows[node] == 0 {
		n.nodes = append(n.nodes, node)
		n.rows[node] = int32(len(n.nodes))
	}
	return n.rows[node] - 1
}

func (n *neighbourhood) isNew(row int) bool { return int(n.nodes[row]) == n.graph.Nodes() }

// hearsNew reports whether a row has the new node among its sources.
func (n *neighbourhood) hearsNew(row int) bool {
	return !n.graph.Directed && row >= 1 && row <= len(n.links)
}

func (n *neighbourhood) addEdge(source int32, weight float32) {
	if n.adjacency.Sources = append(n.adjacency.Sources, source); n.weighted {
		n.adjacency.Weights = append(n.adjacency.Weights, weight)
	}
}

// expand lists the sources of the rows up to end.
func (n *neighbourhood) expand(end int) {
	whole := &n.graph.Adjacency
	for row := n.adjacency.Nodes(); row < end; row++ {
		if node := n.nodes[row]; n.isNew(row) {
			for i, weight := range n.links {
				n.addEdge(int32(i+1), weight)
			}
		} else {
			for edge := whole.Offsets[node]; edge < whole.Offsets[node+1]; edge++ {
				n.addEdge(n.rowOf(whole.Sources[edge]), weightAt(whole.Weights, int(edge)))
			}
		}
		if n.hearsNew(row) {
			n.addEdge(0, n.links[row-1])
		}
		n.adjacency.Offsets = append(n.adjacency.Offsets, int32(len(n.adjacency.Sources)))
	}
}

// degrees returns each row's degree in the whole graph, also where its edges are not listed.
func (n *neighbourhood) degrees() []float32 {
	degrees, whole := steps.Degrees(n.adjacency), &n.graph.Adjacency
	for row := len(degrees); row < len(n.nodes); row++ {
		degrees = append(degrees, steps.Degrees(dataset.Adjacency{Offsets: whole.Offsets[n.nodes[row]:][:2], Weights: whole.Weights})[0])
		if n.hearsNew(row) {
			degrees[row] += n.links[row-1]
		}
	}
	return degrees
}

// logits runs the model for the first rows. added holds a new node's features.
func (n *neighbourhood) logits(ctx context.Context, m *Model, targets int, added *dataset.Features) ([]float32, error) {
	rows := slices.Repeat([]int{targets}, m.Spec.Layers+1)
	for layer := m.Spec.Layers - 1; layer >= 0 && m.Spec.NeedsEdges(); layer-- {
		n.expand(rows[layer+1])
		rows[layer] = len(n.nodes)
	}
	features := graph.Gather(&n.graph.Features, len(n.nodes), func(row int) (*dataset.Features, int) {
		if n.isNew(row) {
			return added, 0
		}
		return &n.graph.Features, int(n.nodes[row])
	})
	return m.run(ctx, features, n.adjacency, n.degrees, rows)
}
