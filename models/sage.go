package models

import "github.com/kerf-gnn/kerf/internal/program"

// sage is PyG's SAGEConv: mean_j(x[j])·W_l + b + x[i]·W_r. Pooling, which is
// aggr="max" with project=True there, takes max_j(relu(x[j]·W + c)) for the mean.
//
// Hamilton, Ying and Leskovec, "Inductive Representation Learning on Large Graphs", NeurIPS 2017.
type sage struct {
	program.Plain
	Aggregator string `json:"aggregator"`
}

func init() {
	program.Register("sage", func() program.Architecture { return &sage{Aggregator: "mean"} })
}

func (s *sage) Options() []program.Option {
	return []program.Option{
		{Name: "aggregator", Usage: "how sage combines neighbours", Value: &s.Aggregator, Choices: []string{"mean", "pool"}},
	}
}

func (s *sage) Build(b *program.Builder) *program.Node {
	return stack(b, b.ReLU, func(name string, x *program.Node, out int, _ bool) *program.Node {
		bound := program.Kaiming(x.Width)
		ofNeighbours := b.Weight(name+".lin_l.weight", x.Width, out, bound)
		ofRoot := b.Weight(name+".lin_r.weight", x.Width, out, bound)
		neighbours := b.Aggregate(x, program.Weighting{Kind: program.Mean})
		if s.Aggregator == "pool" {
			neighbours = b.Pool(b.ReLU(b.Dense(name+".lin", x, x.Width)), 0)
		}
		return b.Bias(name+".lin_l.bias", b.Add(b.Linear(neighbours, ofNeighbours), b.Linear(x, ofRoot)), bound)
	})
}

func (s *sage) BuildTyped(b *program.Builder) *program.Node {
	if s.Aggregator != "pool" {
		return buildTyped(b, b.ReLU, meanMessage(b))
	}
	return buildTyped(b, b.ReLU, func(name string, relation int, x, _ *program.Node) *program.Node {
		peaks := b.Pool(b.ReLU(b.Dense(name+".lin", x, x.Width)), relation)
		return b.Linear(peaks, b.Weight(name+".lin_l.weight", x.Width, b.Hidden, program.Kaiming(x.Width)))
	})
}
