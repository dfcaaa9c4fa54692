package dataset

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// SplitRule is how a graph came by its split: the Seed and the Index of the flags, whether the
// data had Given one, and whether validation nodes were then Carved out of its training nodes.
type SplitRule = loading.SplitRule

// AdoptClasses numbers the labels by a model's classes, and returns how many training nodes have one of them.
// It tells the options' Notes, and leaves nodes of any other class unlabelled.
func (g *Graph) AdoptClasses(classes []string, options Options) (training int) {
	index := map[string]int32{}
	for label, class := range classes {
		index[columns.PlainSpelling(class)] = int32(label)
	}
	var unknown []string
	renumbered := make([]int32, len(g.Classes))
	for label, class := range g.Classes {
		var found bool
		if renumbered[label], found = index[columns.PlainSpelling(class)]; !found {
			renumbered[label], unknown = Unlabelled, append(unknown, class)
		}
	}
	for node, label := range g.Labels {
		if label != Unlabelled {
			g.Labels[node] = renumbered[label]
		}
		if g.Labels[node] != Unlabelled && g.Splits[node] == Train {
			training++
		}
	}
	g.Classes = slices.Clone(classes)
	o := loading.Options{Flags: loading.Flags(options)}
	if len(unknown) > 0 {
		o.Notef("warning: the model does not know the class %s, and reads such nodes as unlabelled", table.ListNames(unknown))
	}
	if training > 0 {
		o.Notef("the model reads the labels of %d training nodes, and none for the node's own answer", training)
	}
	return training
}
