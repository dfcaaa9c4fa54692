package loading

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// MaxTags bounds the width of a model's answers, each of which has a probability for every tag.
const MaxTags = 10_000

// GivenLabelType returns the type that --label-type names, and whether it names one.
func (o *Options) GivenLabelType() (kind graph.LabelType, given bool) {
	for _, kind := range []graph.LabelType{graph.ClassLabel, graph.NumberLabel, graph.TagLabels} {
		if o.LabelType == kind.String() {
			return kind, true
		}
	}
	return graph.ClassLabel, false
}

// SetNumbers labels each node with an amount; NaN is none. It takes over numbers.
func (g *Graph) SetNumbers(name string, numbers []float64) {
	g.Classes, g.Labels, g.Targets = CloneAll([]string{name}), make([]int32, len(numbers)), graph.Targets{Numbers: numbers}
	for node, number := range numbers {
		if math.IsNaN(number) {
			g.Labels[node], numbers[node] = graph.Unlabelled, 0
		}
	}
}

// SetTags labels so many nodes with the tags that tagsOf names, if it knows them.
func (g *Graph) SetTags(source string, nodes int, tagsOf func(node int) (tags []string, known bool)) error {
	g.Labels = make([]int32, nodes)
	t, met := graph.Targets{TagOffsets: make([]int32, nodes+1)}, map[string]int32{}
	for node := range nodes {
		tags, known := tagsOf(node)
		if !known {
			g.Labels[node] = graph.Unlabelled
		}
		for _, tag := range tags {
			if _, seen := met[tag]; !seen {
				met[tag] = int32(len(met))
			}
			t.Tags = append(t.Tags, met[tag])
		}
		err := cmp.Or(arrays.CheckLimit("tags", len(met), MaxTags), arrays.CheckLimit("tags on nodes", len(t.Tags), math.MaxInt32))
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		t.TagOffsets[node+1] = int32(len(t.Tags))
	}
	g.Classes = sortedNames(met)
	sorted := make([]int32, len(met))
	for tag, name := range g.Classes {
		sorted[met[name]] = int32(tag)
	}
	g.Targets = t.Renumber(sorted)
	return nil
}

// checkTargets refuses numbers or tags that all nodes of the split have alike.
func (g *Graph) checkTargets(source string) error {
	t, first := g.Targets, int32(slices.Index(g.Splits, graph.Train))
	for node := range int32(len(g.Splits)) {
		switch {
		case g.Splits[node] == graph.NoSplit:
		case t.Numbers != nil && t.Numbers[node] != t.Numbers[first]:
			return nil
		case t.Numbers == nil && !slices.Equal(t.TagsOf(node), t.TagsOf(first)):
			return nil
		}
	}
	return fault.Inputf("%s: all nodes of the split have the same label, so there is nothing to learn; name another --label-column", source)
}

// noteUntrainedTags points at tags that the split keeps from training.
func (g *Graph) noteUntrainedTags(o *Options) {
	untrained := slices.Clone(g.Classes)
	for node, split := range g.Splits {
		for _, tag := range g.Targets.TagsOf(int32(node)) {
			if split == graph.Train {
				untrained[tag] = ""
			}
		}
	}
	untrained = slices.DeleteFunc(untrained, func(tag string) bool { return tag == "" })
	if len(untrained) > 0 {
		o.Warnf("no training node has the tag %s, so the model cannot learn it", table.ListNames(untrained))
	}
}

// Strata returns a class for each training node, and the classes' names, for probes that know only classes.
// A number has its band among the training nodes' numbers, and tags the rarest of them.
func (g *Graph) Strata() (labels []int32, names []string) {
	switch g.Targets.Type() {
	case graph.NumberLabel:
		return g.bands()
	case graph.TagLabels:
		return g.rarestTags()
	}
	return g.Labels, g.Classes
}

func (g *Graph) bands() (labels []int32, names []string) {
	const bands = 8
	var sorted, lowest []float64
	for node, split := range g.Splits {
		if split == graph.Train {
			sorted = append(sorted, g.Targets.Numbers[node])
		}
	}
	slices.Sort(sorted)
	for band := range min(bands, len(sorted)) {
		lowest = append(lowest, sorted[band*len(sorted)/bands])
	}
	lowest, labels = slices.Compact(lowest), slices.Clone(g.Labels)
	for _, number := range lowest {
		names = append(names, fmt.Sprintf("from %.4g", number))
	}
	for node, split := range g.Splits {
		if split != graph.Train {
			continue
		}
		band, exact := slices.BinarySearch(lowest, g.Targets.Numbers[node])
		if !exact {
			band--
		}
		labels[node] = int32(band)
	}
	return labels, names
}

func (g *Graph) rarestTags() (labels []int32, names []string) {
	counts := make([]int, len(g.Classes))
	for node, split := range g.Splits {
		for _, tag := range g.Targets.TagsOf(int32(node)) {
			if split == graph.Train {
				counts[tag]++
			}
		}
	}
	labels = slices.Repeat([]int32{int32(len(g.Classes))}, len(g.Labels))
	for node, split := range g.Splits {
		if tags := g.Targets.TagsOf(int32(node)); split == graph.Train && len(tags) > 0 {
			labels[node] = slices.MinFunc(tags, func(a, b int32) int { return counts[a] - counts[b] })
		}
	}
	return labels, append(slices.Clone(g.Classes), "no tags")
}
