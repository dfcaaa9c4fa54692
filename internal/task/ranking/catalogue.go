// Package ranking finds the best targets for a source among all of them: the spectral projection that scores pairs
// without training, the search over all pairs, and the metrics of its lists.
package ranking

import (
	"hash/fnv"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Ends are the nodes that get recommendations, and those that are recommended. With one kind of node they are the same.
// This package numbers sources and targets each from 0.
type Ends struct{ Sources, Targets graph.NodeSet }

// EndsOf returns those of a graph.
func EndsOf(sets graph.NodeSets, nodes int) Ends {
	if len(sets) == 0 {
		return Ends{sets.Of(0, nodes), sets.Of(0, nodes)}
	}
	return Ends{sets[0], sets[1]}
}

// OneKind reports whether the sources are the targets.
func (e Ends) OneKind() bool { return e.Sources == e.Targets }

// Pairs returns the targets of each source in an undirected graph, ascending.
func (e Ends) Pairs(edges graph.Adjacency) graph.Adjacency {
	end := edges.Offsets[e.Sources.Count] // the sources come first
	pairs := graph.Adjacency{Offsets: edges.Offsets[:e.Sources.Count+1], Sources: edges.Sources[:end]}
	if edges.Weights != nil {
		pairs.Weights = edges.Weights[:end]
	}
	pairs = pairs.Clone()
	for i := range pairs.Sources {
		pairs.Sources[i] -= e.Targets.First
	}
	return pairs
}

// Catalogue is the pairs that are known.
type Catalogue struct {
	Ends
	Known graph.Adjacency // as Ends.Pairs gives them
	ID    func(node int) string
}

// Keys returns a key for each node of a set, which follows from its id.
func Keys(set graph.NodeSet, id func(node int) string) []keyed.Key {
	keys, hash := make([]keyed.Key, set.Count), fnv.New64a()
	for i := range keys {
		hash.Reset()
		hash.Write([]byte(id(int(set.First) + i)))
		keys[i] = keyed.Key(hash.Sum64())
	}
	return keys
}

// Counts returns how many sources each target has.
func (c Catalogue) Counts() []int {
	counts := make([]int, c.Targets.Count)
	for _, target := range c.Known.Sources {
		counts[target]++
	}
	return counts
}

// degrees returns the weight of each source's pairs, and of each target's.
func (c Catalogue) degrees() (sources, targets []float64) {
	sources, targets = make([]float64, c.Sources.Count), make([]float64, c.Targets.Count)
	for source := range sources {
		for pair := c.Known.Offsets[source]; pair < c.Known.Offsets[source+1]; pair++ {
			sources[source] += c.weight(pair)
			targets[c.Known.Sources[pair]] += c.weight(pair)
		}
	}
	return sources, targets
}

func (c Catalogue) weight(pair int32) float64 {
	if c.Known.Weights == nil {
		return 1
	}
	return float64(c.Known.Weights[pair])
}
