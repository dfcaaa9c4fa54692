package models

import "github.com/kerf-gnn/kerf/internal/program"

// gcn is PyG's GCNConv: D^-½·(A+I)·D^-½·x·W + b.
//
// Kipf and Welling, "Semi-Supervised Classification with Graph Convolutional Networks", ICLR 2017.
type gcn struct{ program.Plain }

func init() { program.Register("gcn", func() program.Architecture { return &gcn{} }) }

// BuildTyped is R-GCN: degrees at both ends mean nothing between two types, so it takes each relation's mean.
func (gcn) BuildTyped(b *program.Builder) *program.Node { return buildTyped(b, b.ReLU, meanMessage(b)) }

func (gcn) Build(b *program.Builder) *program.Node {
	return stack(b, b.ReLU, func(name string, x *program.Node, out int, _ bool) *program.Node {
		weight := b.Weight(name+".lin.weight", x.Width, out, program.Glorot(x.Width, out))
		sum := b.Aggregate(x, program.Weighting{Kind: program.Symmetric, SelfLoops: true})
		return b.Bias(name+".bias", b.Linear(sum, weight), 0)
	})
}
