package models

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// gat is PyG's GATConv with self loops. Hidden layers concatenate their
// heads, and the output layer has one.
var gat = architecture{
	activation: device.ELU,
	weighting:  func(Spec) steps.Weighting { return steps.Looped },
	validate: func(s Spec) error {
		if s.Heads < 1 || s.Hidden%s.Heads != 0 {
			return fault.Inputf("GAT's hidden width %d is all heads together, so the number of heads must divide it, and %d does not", s.Hidden, s.Heads)
		}
		return nil
	},
	layer: func(l *layer) {
		heads := l.Heads
		if l.last {
			heads = 1
		}
		width := l.out / heads
		l.linear(l.matrix("lin.weight", l.out, glorot(l.in, l.out)))
		l.add(steps.Attend{
			Layer:  l.index,
			Heads:  heads,
			Source: l.vector("att_src", glorot(heads, width), 1, heads, width),
			Target: l.vector("att_dst", glorot(heads, width), 1, heads, width),
		})
		l.bias("bias", 0)
	},
}
