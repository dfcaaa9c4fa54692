package loading

import (
	"cmp"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// SplitRule is what it takes to find a run's training nodes again in its data. dataset.SplitRule explains the fields.
type SplitRule struct {
	Seed   uint64 `json:"seed,omitempty"`
	Index  int    `json:"index,omitempty"`
	Given  bool   `json:"given,omitempty"`
	Carved bool   `json:"carved,omitempty"`
}

// AdoptSplitRule lets a model's rule stand in for the flags that were not given.
func (o *Options) AdoptSplitRule() {
	if rule := o.TrainedSplit; rule != nil {
		o.SplitSeed, o.SplitIndex = cmp.Or(o.SplitSeed, rule.Seed), cmp.Or(o.SplitIndex, rule.Index)
	}
}

// trainOnAll is for data that has lost the split which it had in training, so that only its user knows which labels to give.
func (g *Graph) trainOnAll(o *Options) {
	g.Splits = make([]graph.Split, len(g.Labels))
	for node, label := range g.Labels {
		if label != graph.Unlabelled {
			g.Splits[node] = graph.Train
		}
	}
	if len(g.Classes) > 0 {
		o.Notef("the data has no split, as it had in training: every node with a label counts as a training node")
	}
}
