package models

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// sage is PyG's SAGEConv: mean_j(x[j])·W_l + b + x[i]·W_r. Pooling, which is
// aggr="max" with project=True there, takes max_j(relu(x[j]·W + c)) for the mean.
var sage = architecture{
	activation: device.ReLU,
	weighting: func(s Spec) steps.Weighting {
		if s.Aggregator == "pool" {
			return steps.Plain
		}
		return steps.Mean
	},
	validate: func(s Spec) error {
		if s.Aggregator != "mean" && s.Aggregator != "pool" {
			return fault.Inputf("unknown aggregator %q: use mean or pool", s.Aggregator)
		}
		return nil
	},
	layer: func(l *layer) {
		bound := kaiming(l.in)
		neighbours, root := l.matrix("lin_l.weight", l.out, bound), l.matrix("lin_r.weight", l.out, bound)
		l.keep()
		if l.Aggregator == "pool" {
			l.linear(l.matrix("lin.weight", l.in, bound))
			l.add(steps.Bias{Bias: l.vector("lin.bias", bound, l.in)})
			l.add(steps.Activate{Function: device.ReLU})
			l.add(steps.Pool{Layer: l.index})
			l.linear(neighbours)
		} else {
			l.propagate(neighbours)
		}
		l.add(steps.AddLinear{Linear: steps.Linear{Weight: root, Constant: l.index == 0}})
		l.bias("lin_l.bias", bound)
	},
}
