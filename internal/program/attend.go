package program

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/program/onnx"
)

// attend is multi-head graph attention over each node and its sources; see device.Neighbours.
type attend struct {
	heads          int
	source, target *Tensor
	dropout        dropout
}

var attended = Weighting{Kind: attention, SelfLoops: true}

// Attend scores each edge by two vectors of the shape [1, heads, width of a head].
func (b *Builder) Attend(x *Node, source, target *Tensor) *Node {
	return b.add(b.attention(source, target), []*Node{x}, source, target)
}

func (b *Builder) attention(source, target *Tensor) attend {
	return attend{heads: source.Shape[1], source: source, target: target, dropout: b.site(atAttention, b.rates.Attention)}
}

func (op attend) scores(c *Call) device.Attention {
	return device.Attention{Heads: op.heads, Source: c.weights(op.source), Target: c.weights(op.target), Dropout: op.dropout.in(c)}
}

func (attend) Reads() (Weighting, bool) { return attended, true }

// Forward implements Op.
func (op attend) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x, scores := in[0], op.scores(c)
	halo, again, err := c.fetchTwice(x)
	if err != nil {
		return nil, nil, err
	}
	return c.Backend.Attend(c.edges, c.save(x), halo, scores), func(g device.Matrix) ([]device.Matrix, error) {
		halo, err := again(g)
		if err != nil {
			return nil, err
		}
		return c.returnHalo(c.Backend.AttendGrad(c.edges, g, x, halo, scores, c.gradient(op.source), c.gradient(op.target)))
	}, nil
}

func (op attend) Emit(e *Emitter, in []string) string {
	edges, headOf := e.edges(attended), make([]int64, e.width)
	for column := range headOf {
		headOf[column] = int64(column / (e.width / op.heads))
	}
	scoresAt := func(ends string, vector *Tensor) string {
		scorer := make([]float32, e.width*op.heads)
		for column, weight := range vector.Span.In(e.weights) {
			scorer[column*op.heads+int(headOf[column])] = weight
		}
		return e.Pick(e.Apply("MatMul", in[0], e.Floats(scorer, e.width, op.heads)), ends, 0)
	}
	scores := e.Apply("Add", scoresAt(edges.sources, op.source), scoresAt(edges.targets, op.target))
	scores = e.ApplyWith("LeakyRelu", []string{scores}, onnx.Attributes{"alpha": float32(device.AttentionSlope)})
	// Less each target's largest, no score can overflow.
	peaks := e.Pick(edges.scatter("max", -math.MaxFloat32, scores, op.heads), edges.targets, 0)
	powers := e.Apply("Exp", e.Apply("Sub", scores, peaks))
	totals := e.Pick(edges.scatter("add", 0, powers, op.heads), edges.targets, 0)
	return edges.sum(in[0], e.Pick(e.Apply("Div", powers, totals), e.Integers(headOf...), 1))
}
