package models

import "github.com/kerf-gnn/kerf/internal/program"

// MLP names the architecture that reads no edges.
const MLP = "mlp"

// mlp is a stack of PyTorch's Linear, x·W + b. As the student of a GNN it follows
// Zhang et al., "Graph-less Neural Networks: Teaching Old MLPs New Tricks via Distillation", ICLR 2022.
type mlp struct{ program.Plain }

func init() { program.Register(MLP, func() program.Architecture { return &mlp{} }) }

// BuildTyped reads the examples alone.
func (m mlp) BuildTyped(b *program.Builder) *program.Node { return m.Build(b) }

func (mlp) Build(b *program.Builder) *program.Node {
	return stack(b, b.ReLU, func(name string, x *program.Node, out int, _ bool) *program.Node { return b.Dense(name, x, out) })
}
