package models

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// gcn is PyG's GCNConv: D^-½·(A+I)·D^-½·x·W + b.
var gcn = architecture{
	activation: device.ReLU,
	weighting:  func(Spec) steps.Weighting { return steps.Symmetric },
	layer: func(l *layer) {
		l.propagate(l.matrix("lin.weight", l.out, glorot(l.in, l.out)))
		l.bias("bias", 0)
	},
}
