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
		h := project(b, name+".lin", x, out)
		return b.Bias(name+".bias", b.Attend(h, scorer(b, name+".att_src", heads, out), scorer(b, name+".att_dst", heads, out)), 0)
	})
}

// BuildTyped takes the bipartite GATConv, which has no self loops.
func (g *gat) BuildTyped(b *program.Builder) *program.Node {
	return buildTyped(b, b.ELU, func(name string, relation int, x, z *program.Node) *program.Node {
		x, z = project(b, name+".lin_src", x, b.Hidden), project(b, name+".lin_dst", z, b.Hidden)
		return b.AttendAcross(relation, x, z, scorer(b, name+".att_src", g.Heads, b.Hidden), scorer(b, name+".att_dst", g.Heads, b.Hidden))
	})
}

func project(b *program.Builder, name string, x *program.Node, out int) *program.Node {
	return b.Linear(x, b.Weight(name+".weight", x.Width, out, program.Glorot(x.Width, out)))
}

func scorer(b *program.Builder, name string, heads, width int) *program.Tensor {
	return b.Tensor(name, program.Vector, program.Glorot(heads, width/heads), 1, heads, width/heads)
}
