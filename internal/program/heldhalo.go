package program

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Attention and pooling are no sums, so they need each source's row, and need it in both passes.

// fetchTwice returns the halo of x, which it borrows, and the way to get it once more for the gradient g. On one
// host a second exchange costs less than the memory to hold the rows; between hosts it costs more.
func (c *Call) fetchTwice(x device.Matrix) (device.Matrix, func(g device.Matrix) (device.Matrix, error), error) {
	if c.betweenHosts() && c.differentiates() {
		held, err := fetchCopy(c.Backend, c.halo, x)
		if err != nil {
			return nil, nil, err
		}
		return held.Retain(), func(device.Matrix) (device.Matrix, error) { return held, nil }, nil
	}
	halo, err := c.halo.Fetch(x)
	return halo, func(g device.Matrix) (device.Matrix, error) {
		c.Backend.Materialise(g) // it may still be reading the last exchange
		return c.halo.Fetch(x)
	}, err
}

// fetchCopy returns a halo of x that may outlive the next exchange.
func fetchCopy(backend device.Backend, from Halo, x device.Matrix) (device.Matrix, error) {
	halo, err := from.Fetch(x)
	if err != nil {
		return nil, err
	}
	defer halo.Release()
	return backend.Select(halo, graph.Span(0, halo.Rows())), nil
}

// multiplyHalo has attention over a product of dense features multiply their halo itself. Then no gradient crosses,
// and features without dropout cross only once.
func multiplyHalo(node *Node, options Options) {
	op, attends := node.Op.(attend)
	if !attends || options.Schedule != Repeated || options.Sparse {
		return
	}
	h := node.In[0]
	product, multiplies := h.Op.(linear)
	if !multiplies || len(h.readers) > 1 || !isFeatures(h.In[0]) || h.In[0].Width > h.Width {
		return
	}
	x := h.In[0]
	node.Op, node.Params = attendProduct{op, product}, append(node.Params, h.Params...)
	node.In = []*Node{x, {Op: haloRows{}, In: []*Node{x}, Width: x.Width}}
}

// haloRows is the halo of a value that has no gradient.
type haloRows struct{}

func (haloRows) Reads() (Weighting, bool) { return attended, true }

func (haloRows) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	defer in[0].Release()
	halo, err := fetchCopy(c.Backend, c.halo, in[0])
	return halo, nil, err
}

func (haloRows) Emit(*Emitter, []string) string { panic(notExported) }

// attendProduct is attend over x·W. Its inputs are x and its haloRows.
type attendProduct struct {
	attend
	product linear
}

// Forward implements Op. Each worker adds the term of dW that comes through its own halo.
func (op attendProduct) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	own, ownBack := multiply(c, &op.product, in[0])
	halo, haloBack := multiply(c.onRemoteRows(), &op.product, in[1])
	scores := op.scores(c)
	return c.Backend.Attend(c.edges, c.save(own), c.save(halo), scores), func(g device.Matrix) ([]device.Matrix, error) {
		dOwn, dHalo := c.Backend.AttendGrad(c.edges, g, own, halo, scores, c.gradient(op.source), c.gradient(op.target))
		return []device.Matrix{ownBack(dOwn), haloBack(dHalo)}, nil
	}, nil
}

func (attendProduct) Emit(*Emitter, []string) string { panic(notExported) }
