package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Pass is what the ops of one run through a program share.
type Pass struct {
	Backend device.Backend
	Weights []float32
	Blocks  []Block   // by hop: the output's own edges come first
	Nodes   [][]int32 // by type, the number that each row has among all nodes of that type
	// ListedNodes stands for Nodes in a batch that a device.Sampler has drawn.
	ListedNodes Values

	// The remaining fields are zero in inference.

	// Gradient has the layout of Weights. In the place of running statistics it receives those of the batch.
	Gradient []float32
	// RemoteGradient is a second term of it: that of the products with other hosts' rows. It is nil on one host.
	RemoteGradient []float32
	Key            keyed.Key
	// AllReduce adds up values over all workers, in place.
	AllReduce func(values []float64) error
	Alone     bool // there is no other worker
}

func (p *Pass) training() bool { return p.Gradient != nil }

func (p *Pass) betweenHosts() bool { return p.RemoteGradient != nil }

// Call is one op's turn in a pass.
type Call struct {
	*Pass
	// Rows is how many rows are needed of the result. Only a product's first input can have more.
	Rows int
	node *Node
	// Those of an op that crosses edges.
	edges  device.Graph
	halo   Halo
	remote Remote
}

// differentiates reports whether the op's Backward will be called.
func (c *Call) differentiates() bool { return c.training() && c.node.Learned }

// save keeps x for the op's Backward, and returns it.
func (c *Call) save(x device.Matrix) device.Matrix {
	if c.differentiates() {
		x.Retain()
	}
	return x
}

func (c *Call) weights(t *Tensor) []float32  { return t.Span.In(c.Weights) }
func (c *Call) gradient(t *Tensor) []float32 { return t.Span.In(c.Gradient) }

// Values holds a reference to each value that is still to be read, by its node's Index.
type Values []device.Matrix

// Start takes over the features of each type. Those that the program does not read may be nil.
func (p *Program) Start(features ...device.Matrix) Values {
	values := make(Values, len(p.Nodes))
	for _, input := range p.Nodes[:p.features] {
		values[input.Index] = features[input.Type].Retain()
	}
	Values(features).Release()
	return values
}

// each calls visit for each value that is held.
func (v Values) each(visit func(device.Matrix)) {
	for _, value := range v {
		if value != nil {
			visit(value)
		}
	}
}

// clone returns a second reference to each value.
func (v Values) clone() Values {
	v.each(func(value device.Matrix) { value.Retain() })
	return slices.Clone(v)
}

// Release drops every value.
func (v Values) Release() { v.each(device.Matrix.Release) }

// drop releases the values of those nodes that nothing reads from the Index next on.
func (v Values) drop(nodes []*Node, next int) {
	for _, node := range nodes {
		if node.LastRead < next && v[node.Index] != nil {
			v[node.Index].Release()
			v[node.Index] = nil
		}
	}
}

// Forward computes one node, whose turn it is. It returns a Backward if the pass will need the node's gradient.
func (p *Program) Forward(pass *Pass, values Values, node *Node) (Backward, error) {
	in := make([]device.Matrix, len(node.In))
	for i, input := range node.In {
		in[i] = values[input.Index].Retain()
	}
	values.drop(node.In, node.Index+1)
	call := &Call{Pass: pass, Rows: in[0].Rows(), node: node}
	if node.Hop < len(pass.Blocks) {
		call.Rows = pass.Blocks[node.Hop].Targets[node.Type]
	}
	// The rows that a nearer hop needs are the first of a farther one's.
	if weighting, crosses := node.Reads(); crosses {
		block := &pass.Blocks[node.Hop]
		call.edges, call.halo, call.remote = block.Graphs[weighting], block.Halos[weighting.Relation], block.Remotes[weighting]
		in[0] = firstRows(pass.Backend, in[0], block.Own[node.In[0].Type])
	} else if !is[linear](node) {
		in[0] = firstRows(pass.Backend, in[0], call.Rows)
	}
	y, backward, err := node.Op.Forward(call, in)
	if err != nil {
		return nil, err
	}
	values[node.Index] = y
	p.freeInbox(pass, node, y)
	if !call.differentiates() {
		return nil, nil
	}
	return func(g device.Matrix) ([]device.Matrix, error) {
		gradients, err := backward(g)
		for i, gradient := range gradients {
			if node.In[i].Learned {
				p.freeInbox(pass, node, gradient)
			} else if gradient != nil {
				pass.Backend.Materialise(gradient) // the parameters' gradients may wait for it
				gradient.Release()
			}
		}
		return gradients, err
	}, nil
}

// freeInbox finishes the work that reads a halo. A worker has one inbox, and a back end puts work off.
// Where each exchange depends on the one before, that finishes the work just in time, and fused with more.
func (p *Program) freeInbox(pass *Pass, node *Node, result device.Matrix) {
	if p.branched && node.crosses() {
		pass.Backend.Materialise(result)
	}
}

func firstRows(backend device.Backend, x device.Matrix, count int) device.Matrix {
	if x.Rows() == count {
		return x
	}
	defer x.Release()
	if lists, resident := backend.(device.Lists); resident {
		return lists.Slice(x, 0, count)
	}
	return backend.Select(x, graph.Span(0, count))
}

// Run computes the nodes from one Index up to another, without gradients. It passes over the inputs.
func (p *Program) Run(pass *Pass, values Values, from, to int) error {
	for _, node := range p.Nodes[max(from, p.inputs()):to] {
		if _, err := p.Forward(pass, values, node); err != nil {
			return err
		}
	}
	return nil
}
