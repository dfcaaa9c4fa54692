package tables

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// readClasses labels the nodes by their cells, which it overwrites.
func readClasses(g *loading.Graph, f *columns.Field, names []string, labels labelSpellings, o *Options) error {
	unlabelled, err := findUnlabelled(g, f, labels, o)
	if err != nil {
		return err
	}
	for _, label := range unlabelled {
		delete(labels, label)
	}
	renamed := labels.mergeSpellings(o)
	for _, label := range unlabelled {
		renamed[label] = ""
	}
	if len(renamed) > 0 {
		for node, name := range names {
			if class, ok := renamed[name]; ok {
				names[node] = class
			}
		}
	}
	if err := g.SetClasses(fmt.Sprintf("%s column %q", f.Sheet.Path, f.Name), names); err != nil || o.Predicting {
		return err
	}
	if err := checkClasses(g, f, names); err != nil && !o.LabelsOptional {
		return err
	}
	noteLoneClasses(g, o)
	return checkTwins(g.Classes, graph.ClassLabel, f, o)
}

// checkClasses refuses a column that nothing could be learnt from, though a run would end with a score.
func checkClasses(g *loading.Graph, f *columns.Field, names []string) error {
	const fewClasses = 20
	if len(g.Classes) <= fewClasses {
		return nil
	}
	distinct, present := columns.CountValues(names, arrays.MaxClasses)
	if distinct == present || 2*distinct > present && slices.ContainsFunc(g.Classes, columns.IsFraction) {
		return fault.Inputf("%s column %q has %d different values in %d rows, such as %.60q, so they are not classes; "+
			"pass --label-type number if they are amounts, or name another --label-column", f.Sheet.Path, f.Name, distinct, present, g.Classes[0])
	}
	return nil
}

// noteLoneClasses points at classes that may be slips of the pen.
func noteLoneClasses(g *loading.Graph, o *Options) {
	sizes := make([]int, len(g.Classes))
	for _, label := range g.Labels {
		if label != graph.Unlabelled {
			sizes[label]++
		}
	}
	var lone []string
	for label, class := range g.Classes {
		if sizes[label] == 1 {
			lone = append(lone, class)
		}
	}
	if len(lone) > 0 {
		o.Warnf("only one %s has the class %s", o.Noun(), table.ListNames(lone))
	}
}

func readMasks(g *loading.Graph, masks []*columns.Field) error {
	g.Splits = make([]graph.Split, len(g.Labels))
	for _, f := range masks {
		split := columns.MaskOf(f.Name)
		for node, earlier := range g.Splits {
			if truth, _ := columns.ParseBoolean(f.Cell(node)); truth == 0 {
				continue
			}
			if earlier != graph.NoSplit && earlier != split {
				return f.Errorf(node, "puts the node in both %s and %s; keep it in one", earlier, split)
			}
			g.Splits[node] = split
		}
	}
	return nil
}

func readSplit(g *loading.Graph, f *columns.Field, o *Options) error {
	g.Splits = make([]graph.Split, len(g.Labels))
	for node := range g.Splits {
		var ok bool
		if g.Splits[node], ok = columns.ParseSplit(f.Cell(node)); !ok && !o.Predicting {
			return f.Errorf(node, "is none of train, val and test; fix it, empty it, or pass --ignore-columns %q", f.Name)
		}
	}
	return nil
}
