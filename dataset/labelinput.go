package dataset

import (
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// SplitRule is how a graph came by its split: the Seed and the Index of the flags, whether the
// data had Given one, and whether validation nodes were then Carved out of its training nodes.
type SplitRule = loading.SplitRule

// AdoptClasses numbers the labels by a model's classes or tags, and returns how many training nodes then have one.
// It tells the options' Notes. Nodes of any other class become unlabelled, and other tags are left out.
func (g *Graph) AdoptClasses(classes []string, options Options) (training int) {
	o := &loading.Options{Flags: loading.Flags(options)}
	switch unknown := g.NumberClasses(classes); {
	case len(unknown) == 0:
	case g.Targets.Type() == TagLabels:
		o.Notef("warning: the model does not know the tag %s, and leaves it out", table.ListNames(unknown))
	default:
		o.Notef("warning: the model does not know the class %s, and reads such nodes as unlabelled", table.ListNames(unknown))
	}
	for node, label := range g.Labels {
		if label != Unlabelled && g.Splits[node] == Train {
			training++
		}
	}
	if training > 0 {
		o.Notef("the model reads the labels of %d training nodes, and none for the node's own answer", training)
	}
	return training
}
