package program

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/packed"
)

// Remote is the edges of a weighted sum that come from other hosts. The block's graph has the others.
type Remote interface {
	// Near returns the halo of those others, which lies on this host.
	Near() Halo
	// Routes returns the ways that carry those edges between them: one for rows without their zeros, and one for dense
	// rows, which may be sums. Either is nil if this worker has nothing on it. The first call for a need is collective.
	Routes(need Need) (packed, dense Route, err error)
	Release()
}

// Need says what a sum reads of its sources.
type Need struct {
	// Reach is how many edges may lie between a target and a row of the loss. The sums of other targets may be wrong.
	Reach int
	// Zeros, if not 0, is about the share of a ReLU's zeros in the packed rows. They stay at home, as does their gradient.
	// A dense row then costs as much as DenseCost packed ones.
	Zeros, DenseCost float64
}

// Route starts rows of x, which it borrows, on their way.
type Route func(x device.Matrix) Transfer

// EveryRow is the Reach that leaves no target out.
const EveryRow = math.MaxInt

// Transfer is rows on their way between hosts, and later their gradient. Its methods are called in this order.
type Transfer interface {
	// Receive works on meanwhile, which it borrows, until the rows are here. It returns them, and their edges.
	Receive(meanwhile device.Matrix) (device.Matrix, device.Graph, error)
	// SendBack takes over the gradient of those rows.
	SendBack(g device.Matrix)
	// ReceiveBack works on own until the gradient of the rows that were sent is here, and adds that to it.
	ReceiveBack(own device.Matrix) (device.Matrix, error)
}

// remoteSum is aggregate on a worker with peers on other hosts: y = A·h + R·h, where R has the edges from there.
// A·h is computed while the rows for R travel. h is the input x, or its product x·W. Where x is mostly zero and x·W is not,
// a source crosses as x, and its receiver multiplies it again.
type remoteSum struct {
	aggregate
	product *linear
	gate    *dropout // set if x is a ReLU's, and says what else is dropped
	// pruned says that a row of y can change only the outputs within the node's Hop.
	pruned bool
}

// crossHosts fits analysed nodes to halos that cross the network.
func crossHosts(nodes []*Node, options Options) {
	mixed := make([]bool, len(nodes)) // whether a node reaches an op that reads all rows, as batch norm does
	for _, node := range slices.Backward(nodes) {
		for _, input := range node.In {
			mixed[input.Index] = mixed[input.Index] || mixed[node.Index] || node.collective
		}
		multiplyHalo(node, options)
		plain, sums := node.Op.(aggregate)
		if !sums {
			continue
		}
		x := node.In[0]
		op := remoteSum{aggregate: plain, gate: gateOf(x), pruned: !mixed[node.Index]}
		if product, multiplies := x.Op.(linear); multiplies && options.Schedule == Repeated && len(x.readers) == 1 {
			if op.gate = gateOf(x.In[0]); op.gate != nil {
				op.product, node.In, node.Params = &product, x.In, x.Params
			}
		}
		node.Op = op
	}
}

// gateOf returns the dropout on a learned ReLU's values, whose zeros pass no gradient. It is nil for any other node.
func gateOf(node *Node) *dropout {
	op, activates := node.Op.(activate)
	if activates && node.Learned && (op.function == device.ReLU || onlyDrops(node) && gateOf(node.In[0]) != nil) {
		return &op.dropout
	}
	return nil
}

// need weighs a dense row of h against a packed one of x, which has so many columns.
func (op remoteSum) need(c *Call, cols int) Need {
	need := Need{Reach: EveryRow}
	if op.pruned && c.training() {
		need.Reach = c.node.Hop
	}
	if op.gate == nil {
		return need
	}
	zeros, products := (1+op.gate.in(c).Probability)/2, 0.0
	if op.product != nil && c.training() {
		products = TrainingProducts
	} else if op.product != nil {
		products = 1
	}
	if cost := DenseCost(cols, zeros, c.node.Width, products); cost > 1 {
		need.Zeros, need.DenseCost = zeros, cost
	}
	return need
}

// TrainingProducts is how often a row is multiplied again for each time that it crosses: thrice, for there and back.
const TrainingProducts = 1.5

// DenseCost returns what a dense row of some width costs, in packed rows of so many columns and zeros
// that then take so many products.
func DenseCost(cols int, zeros float64, width int, products float64) float64 {
	// A word costs a core as much as about 220 terms of a sparse product, and a link of 1 Gbit/s the time of 680.
	const termsPerWord = 384
	terms := products * (1 - zeros) * float64(cols) * float64(width)
	return float64(width) / (packed.Words(cols, zeros) + terms/termsPerWord)
}

// Forward implements Op.
func (op remoteSum) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x, remote := in[0], c.remote
	packedRoute, denseRoute, err := remote.Routes(op.need(c, x.Cols()))
	if err != nil {
		return nil, nil, err
	}
	if op.product == nil {
		c.Backend.Materialise(x) // all terms read it
	}
	ofX := newRemoteTerm(c, packedRoute, x, op.product)
	h, productBack := multiply(c, op.product, x)
	ofH := newRemoteTerm(c, denseRoute, h, nil)

	onHost := *c
	onHost.halo = remote.Near()
	y, nearBack, err := op.aggregate.Forward(&onHost, []device.Matrix{h})
	if err == nil {
		y, err = ofX.addTo(y)
	}
	if err == nil {
		y, err = ofH.addTo(y)
	}
	return y, func(g device.Matrix) ([]device.Matrix, error) {
		ofH.sendBack(g)
		ofX.sendBack(g)
		dh, err := nearBack(g)
		if err == nil {
			dh[0], err = ofH.receiveBack(dh[0])
		}
		if err != nil {
			return nil, err
		}
		dx, err := ofX.receiveBack(productBack(dh[0]))
		return []device.Matrix{dx}, err
	}, err
}

// remoteTerm is R·rows or R·(rows·W) for the rows of one route. Without a route it is nil, and does nothing.
type remoteTerm struct {
	call     *Call
	product  *linear
	transfer Transfer

	edges       device.Graph
	productBack func(device.Matrix) device.Matrix
}

func newRemoteTerm(c *Call, route Route, rows device.Matrix, product *linear) *remoteTerm {
	if route == nil {
		return nil
	}
	return &remoteTerm{call: c.onRemoteRows(), product: product, transfer: route(rows)}
}

// onRemoteRows returns the call for a product that runs a second time, and must not overwrite the first one's gradient.
func (c *Call) onRemoteRows() *Call {
	call, pass := *c, *c.Pass
	pass.Gradient, call.Pass = pass.RemoteGradient, &pass
	return &call
}

func (t *remoteTerm) addTo(y device.Matrix) (_ device.Matrix, err error) {
	if t == nil {
		return y, nil
	}
	var rows device.Matrix
	if rows, t.edges, err = t.transfer.Receive(y); err != nil {
		return nil, err
	}
	rows, t.productBack = multiply(t.call, t.product, rows)
	b := t.call.Backend
	return b.Add(y, b.Aggregate(t.edges, rows, b.Wrap(0, y.Cols(), nil, nil))), nil
}

// sendBack borrows the gradient of y.
func (t *remoteTerm) sendBack(g device.Matrix) {
	if t == nil {
		return
	}
	ofRows, none := t.call.Backend.AggregateGrad(t.edges, g.Retain())
	none.Release()
	t.transfer.SendBack(t.productBack(ofRows))
}

func (t *remoteTerm) receiveBack(own device.Matrix) (device.Matrix, error) {
	if t == nil {
		return own, nil
	}
	return t.transfer.ReceiveBack(own)
}

// multiply returns x·W for all rows of x, or x itself without a product, and the way back.
func multiply(c *Call, product *linear, x device.Matrix) (device.Matrix, func(g device.Matrix) device.Matrix) {
	if product == nil {
		return x, func(g device.Matrix) device.Matrix { return g }
	}
	all := *c
	all.Rows = x.Rows()
	h, backward, _ := product.Forward(&all, []device.Matrix{x}) // a product exchanges nothing, so it cannot fail
	return h, func(g device.Matrix) device.Matrix {
		dx, _ := backward(g)
		return dx[0]
	}
}

// Emit implements Op.
func (op remoteSum) Emit(*Emitter, []string) string { panic(notExported) }

const notExported = "program: a program for several hosts is not exported"
