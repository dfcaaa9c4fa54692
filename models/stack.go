package models

import (
	"fmt"

	"github.com/kerf-gnn/kerf/internal/program"
)

// convolution adds the PyG module of the given name, with out columns. last says that it ends the model.
type convolution func(name string, x *program.Node, out int, last bool) *program.Node

// stack is PyG's BasicGNN: convolutions with the residual, the norm, an activation and dropout between them.
// Skips and the head follow Luo, Shi and Wu, "Classic GNNs are Strong Baselines", NeurIPS 2024.
func stack(b *program.Builder, activation func(*program.Node) *program.Node, conv convolution) *program.Node {
	x := b.Dropout(b.X)
	for i := range b.Layers {
		name := fmt.Sprint("convs.", i)
		if i == b.Layers-1 && !b.Head {
			return withSkip(b, i, x, conv(name, x, b.Classes, true))
		}
		h := withSkip(b, i, x, conv(name, x, b.Hidden, false))
		if b.Residual && i > 0 {
			h = b.Add(h, x)
		}
		x = b.Dropout(activation(b.Norm(fmt.Sprint("norms.", i), h)))
	}
	return b.Dense("head", x, b.Classes)
}

// withSkip returns h, the result of a layer on x, with that layer's skip if the model has them.
func withSkip(b *program.Builder, layer int, x, h *program.Node) *program.Node {
	if !b.Skip {
		return h
	}
	name := fmt.Sprint("lins.", layer)
	weight := b.Weight(name+".weight", x.Width, h.Width, program.Kaiming(x.Width))
	b.Tensor(name+".bias", program.Zero, 0, h.Width) // a second bias would add nothing but work
	return b.Add(h, b.Linear(x, weight))
}
