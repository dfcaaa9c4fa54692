package models

import (
	"fmt"

	"github.com/kerf-gnn/kerf/internal/program"
)

// convolution adds the PyG module of the given name, with out columns. last says that it ends the model.
type convolution func(name string, x *program.Node, out int, last bool) *program.Node

// stack is PyG's BasicGNN: convolutions with the residual, the norm, an activation and dropout between them.
func stack(b *program.Builder, activation func(*program.Node) *program.Node, conv convolution) *program.Node {
	x, last := b.Dropout(b.X), b.Layers-1
	for i := range last {
		h := conv(fmt.Sprint("convs.", i), x, b.Hidden, false)
		if b.Residual && i > 0 {
			h = b.Add(h, x)
		}
		x = b.Dropout(activation(b.Norm(fmt.Sprint("norms.", i), h)))
	}
	return conv(fmt.Sprint("convs.", last), x, b.Classes, true)
}
