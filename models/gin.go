package models

import "github.com/kerf-gnn/kerf/internal/program"

// gin is PyG's GINConv with ε = 0: MLP(x[i] + Σ_j x[j]). The MLP has one hidden layer, with the model's norm.
//
// Xu, Hu, Leskovec and Jegelka, "How Powerful are Graph Neural Networks?", ICLR 2019.
type gin struct{ program.Plain }

func init() { program.Register("gin", func() program.Architecture { return &gin{} }) }

func (gin) Build(b *program.Builder) *program.Node {
	return stack(b, b.ReLU, func(name string, x *program.Node, out int, _ bool) *program.Node {
		b.Tensor(name+".eps", program.Zero, 0, 1)
		sum := b.Aggregate(x, program.Weighting{Kind: program.Sum, SelfLoops: true})
		hidden := b.ReLU(b.Norm(name+".nn.1", b.Dense(name+".nn.0", sum, b.Hidden)))
		return b.Dense(name+".nn.3", hidden, out)
	})
}

// BuildTyped takes the bipartite GINConv, MLP(z[i] + Σ_j x[j]). The layer has one bias for all its relations.
func (gin) BuildTyped(b *program.Builder) *program.Node {
	return buildTyped(b, b.ReLU, func(name string, relation int, x, z *program.Node) *program.Node {
		b.Tensor(name+".eps", program.Zero, 0, 1)
		sum := b.Add(b.Aggregate(x, program.Weighting{Kind: program.Sum, Relation: relation}), z)
		hidden := b.ReLU(b.Norm(name+".nn.1", b.Dense(name+".nn.0", sum, b.Hidden)))
		return b.Linear(hidden, b.Weight(name+".nn.3.weight", b.Hidden, b.Hidden, program.Kaiming(b.Hidden)))
	})
}
