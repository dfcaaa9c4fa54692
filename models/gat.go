package models

import (
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/program"
)

// gat is PyG's GATConv with self loops. Hidden layers concatenate their heads, and the output layer has one.
//
// Veličković et al., "Graph Attention Networks", ICLR 2018.
type gat struct {
	Heads int `json:"heads"`
}

func init() { program.Register("gat", func() program.Architecture { return &gat{} }) }

func (g *gat) Options() []program.Option {
	const usage = "attention heads of gat; 0 is the most, up to 8, that divide --hidden"
	return []program.Option{{Name: "heads", Usage: usage, Value: &g.Heads, Most: program.MaxWidth}}
}

func (g *gat) Resolve(hidden int) error {
	if g.Heads == 0 {
		g.Heads = 8
		g.Narrow(hidden)
	}
	if hidden%g.Heads != 0 {
		return fault.Inputf("GAT's hidden width %d is all heads together, so the number of heads must divide it, and %d does not", hidden, g.Heads)
	}
	return nil
}

func (g *gat) Narrow(hidden int) {
	for hidden%g.Heads != 0 {
		g.Heads--
	}
}

func (g *gat) Build(b *program.Builder) *program.Node {
	return stack(b, b.ELU, func(name string, x *program.Node, out int, last bool) *program.Node {
		heads := g.Heads
		if last {
			heads = 1
		}
		scorer := func(end string) *program.Tensor {
			return b.Tensor(name+".att_"+end, program.Vector, program.Glorot(heads, out/heads), 1, heads, out/heads)
		}
		h := b.Linear(x, b.Weight(name+".lin.weight", x.Width, out, program.Glorot(x.Width, out)))
		return b.Bias(name+".bias", b.Attend(h, scorer("src"), scorer("dst")), 0)
	})
}
