package models

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// mlp is PyTorch's Linear, x·W + b, and reads no edges.
var mlp = architecture{
	activation: device.ReLU,
	weighting:  func(Spec) steps.Weighting { return steps.NoEdges },
	layer: func(l *layer) {
		l.linear(l.matrix("weight", l.out, kaiming(l.in)))
		l.bias("bias", kaiming(l.in))
	},
}
