package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// attendAcross is attention over one relation, without self loops. A target is scored by a row of its own, which
// no edge reads. A back end takes target i for source i, so those rows are stacked on top of the sources'.
type attendAcross struct {
	attend
	relation int
}

// AttendAcross is Attend from the rows x of a relation's sources to the rows z of its targets.
func (b *Builder) AttendAcross(relation int, x, z *Node, source, target *Tensor) *Node {
	return b.add(attendAcross{b.attention(source, target), relation}, []*Node{x, z}, source, target)
}

func (op attendAcross) Reads() (Weighting, bool) {
	return Weighting{Kind: stackedAttention, Relation: op.relation}, true
}

// Forward implements Op.
func (op attendAcross) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x, z := in[0], firstRows(c.Backend, in[1], c.Rows)
	targets, scores := z.Rows(), op.scores(c)
	halo, again, err := c.fetchTwice(x)
	if err != nil {
		return nil, nil, err
	}
	stacked := stack(c.Backend, z, c.save(x))
	return c.Backend.Attend(c.edges, c.save(stacked), halo, scores), func(g device.Matrix) ([]device.Matrix, error) {
		halo, err := again(g)
		if err != nil {
			return nil, err
		}
		x.Release()
		dStacked, dHalo := c.Backend.AttendGrad(c.edges, g, stacked, halo, scores, c.gradient(op.source), c.gradient(op.target))
		dz, dx := unstack(c.Backend, dStacked, targets)
		gradients, err := c.returnHalo(dx, dHalo)
		return append(gradients, dz), err
	}, nil
}

// stack returns the rows of one matrix followed by those of another.
func stack(backend device.Backend, upper, lower device.Matrix) device.Matrix {
	if lists, resident := backend.(device.Lists); resident {
		defer Values{upper, lower}.Release()
		both := lists.Blank(upper.Rows()+lower.Rows(), upper.Cols())
		lists.Fill(both, 0, upper)
		lists.Fill(both, upper.Rows(), lower)
		return both
	}
	copies := stacking(backend, upper.Rows(), lower.Rows())
	defer copies.Release()
	return backend.Aggregate(copies, upper, lower)
}

// unstack undoes stack, of which so many rows were the upper ones.
func unstack(backend device.Backend, both device.Matrix, rows int) (upper, lower device.Matrix) {
	if lists, resident := backend.(device.Lists); resident {
		defer both.Release()
		return lists.Slice(both, 0, rows), lists.Slice(both, rows, both.Rows())
	}
	copies := stacking(backend, rows, both.Rows()-rows)
	defer copies.Release()
	return backend.AggregateGrad(copies, both)
}

// stacking returns the graph whose sums are the rows of one matrix followed by those of another.
func stacking(backend device.Backend, upper, lower int) device.Graph {
	numbers := graph.Span(0, upper+lower+1)
	copies := graph.Adjacency{Offsets: numbers, Sources: numbers[:upper+lower], Weights: slices.Repeat([]float32{1}, upper+lower)}
	return backend.Graph(device.Edges{Adjacency: copies, Own: upper, Halo: lower})
}

// stacked returns a hop's edges with its targets in front of its sources.
func stacked(hop Hop) device.Edges {
	targets := hop.Adjacency.Nodes()
	edges := device.Edges{Adjacency: graph.Adjacency{Offsets: hop.Offsets, Sources: slices.Clone(hop.Sources)}, Own: targets + hop.Own, Halo: hop.Halo}
	for i := range edges.Sources {
		edges.Sources[i] += int32(targets)
	}
	if hop.Nodes != nil {
		edges.Nodes = slices.Concat(hop.Targets(), hop.Nodes())
	}
	return edges
}

func (attendAcross) Emit(*Emitter, []string) string {
	panic("program: a model of a typed graph has no ONNX form")
}
