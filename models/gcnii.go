package models

import (
	"fmt"
	"math"

	"github.com/kerf-gnn/kerf/internal/program"
)

// gcnii is PyG's GCN2Conv between two linear layers. With x₀ the first one's result and P GCN's
// normalised adjacency, layer l computes ((1−α)·P·x + α·x₀)·((1−β)·I + β·W), where β = ln(θ/l + 1).
//
// Chen, Wei, Huang, Ding and Li, "Simple and Deep Graph Convolutional Networks", ICML 2020.
type gcnii struct {
	program.Plain
	Alpha float64 `json:"alpha"`
	Theta float64 `json:"theta"`
}

func init() {
	program.Register("gcnii", func() program.Architecture { return &gcnii{Alpha: 0.1, Theta: 0.5} })
}

func (g *gcnii) Options() []program.Option {
	return []program.Option{
		{Name: "gcnii-alpha", Usage: "the share of its first hidden layer that gcnii adds to every other", Value: &g.Alpha, Most: 1},
		{Name: "gcnii-theta", Usage: "how far gcnii's layers may stray from the identity", Value: &g.Theta, Most: 100},
	}
}

func (g *gcnii) Build(b *program.Builder) *program.Node {
	initial := b.ReLU(b.Dense("input", b.Dropout(b.X), b.Hidden))
	x := b.Dropout(initial)
	for i := range b.Layers {
		weight := b.Tensor(fmt.Sprint("convs.", i, ".weight1"), program.Matrix, program.Glorot(b.Hidden, b.Hidden), b.Hidden, b.Hidden)
		beta := math.Log1p(g.Theta / float64(i+1))
		smoothed := b.Aggregate(x, program.Weighting{Kind: program.Symmetric, SelfLoops: true})
		h := b.Add(b.Scale(1-g.Alpha, smoothed), b.Scale(g.Alpha, initial))
		h = withSkip(b, i, x, b.Add(b.Scale(beta, b.Linear(h, weight)), b.Scale(1-beta, h)))
		if b.Residual {
			h = b.Add(h, x)
		}
		x = b.Dropout(b.ReLU(b.Norm(fmt.Sprint("norms.", i), h)))
	}
	return b.Dense("head", x, b.Classes)
}
