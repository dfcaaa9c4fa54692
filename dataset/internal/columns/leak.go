package columns

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/internal/graph"
)

const (
	// likelyLeak is the score of a column that tells 19 of 20 nodes' classes, with some room for chance.
	likelyLeak = 0.88

	minLeakNodes, maxLeakNodes = 20, 4000
	// rareLeakNodes of a rare class are probed, however few of them the sample has.
	rareLeakNodes = 30
	// A smaller class is not scored. From minSingledOut nodes on, it does not lie together by chance.
	minLeakClass, minSingledOut = 3, 10
	// negligible is the chance below which fewer nodes do not either.
	negligible = 1e-9
	// Among more than fewLeakClasses, an honest column may well have a value for one tiny class.
	fewLeakClasses = 10
)

// leakProbe measures how well one column alone tells the training nodes'
// classes. It sorts the nodes by the column and lets each take the class of
// the one before it. The score is the recall, averaged over the classes so
// that a large class cannot earn it alone.
type leakProbe struct {
	nodes []int32 // shuffled, or a table sorted by class would pass for a leak
	// The classes are numbered anew, without the small ones.
	labels  []int // one for each of nodes
	sizes   []int
	classes []string
	noun    string
}

func newLeakProbe(g Nodes) *leakProbe {
	var nodes []int32
	for node, split := range g.Splits {
		if split == graph.Train {
			nodes = append(nodes, int32(node))
		}
	}
	random := rand.New(rand.NewPCG(0, 0))
	shuffle := func() { random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] }) }
	shuffle()
	p, sizes, numbers := &leakProbe{noun: graph.Noun(g.OfRows)}, make([]int, len(g.Classes)), make([]int, len(g.Classes))
	taken := 0
	for _, node := range nodes {
		if label := g.Labels[node]; taken < maxLeakNodes || sizes[label] < rareLeakNodes && taken < 2*maxLeakNodes {
			nodes[taken] = node
			sizes[label]++
			taken++
		}
	}
	nodes = nodes[:taken]
	shuffle() // the rare classes came last
	for label, size := range sizes {
		numbers[label] = len(p.sizes)
		if size >= minLeakClass {
			p.sizes, p.classes = append(p.sizes, size), append(p.classes, g.Classes[label])
		}
	}
	for _, node := range nodes {
		if label := g.Labels[node]; sizes[label] >= minLeakClass {
			p.nodes, p.labels = append(p.nodes, node), append(p.labels, numbers[label])
		}
	}
	return p
}

// leakOf says what a column with a value for each of the graph's nodes gives away, or returns "".
func leakOf[T cmp.Ordered](p *leakProbe, column []T) string {
	return leakIn(p, graph.Pick(column, p.nodes))
}

// leakIn is leakOf for a value for each of the probe's nodes.
func leakIn[T cmp.Ordered](p *leakProbe, sample []T) string {
	nodes := len(p.nodes)
	if nodes < minLeakNodes || len(p.classes) < 2 {
		return ""
	}
	order := graph.Span(0, nodes)
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(sample[a], sample[b]), int(a-b)) })
	recalls, mean := make([]float64, len(p.classes)), 0.0
	for i := 1; i < nodes; i++ {
		// Each class's first node has another class before it even in a perfect order.
		if label := p.labels[order[i]]; label == p.labels[order[i-1]] {
			recalls[label] += 1 / float64(p.sizes[label]-1)
			mean += 1 / float64((p.sizes[label]-1)*len(p.classes))
		}
	}
	if mean >= likelyLeak {
		return fmt.Sprintf("tells the class of %.0f%% of the training %ss", 100*mean, p.noun)
	}
	// A column of 0 and 1 cannot tell three classes apart, but it can give one away.
	for label, size := range p.sizes {
		chance := float64(size) / float64(nodes)
		unlikely := min(size, nodes-size) >= minSingledOut ||
			len(p.sizes) <= fewLeakClasses && math.Pow(chance, float64(size-1)) < negligible
		if unlikely && recalls[label]-chance >= likelyLeak*(1-chance) {
			return fmt.Sprintf("tells which training %ss have the class %.60q", p.noun, p.classes[label])
		}
	}
	return ""
}

// worthSorting reports whether much of a feature's variance lies between the classes, or one class, however
// rare, lies far from the mean. It is far cheaper than leakIn, and reads no zeros of a sparse matrix.
func (p *leakProbe) worthSorting(places []int32, values []float32) bool {
	const explained, squaredDeviations = 0.4, 2
	sums, counts := make([]float64, len(p.sizes)), make([]int, len(p.sizes))
	var sum, squares, between float64
	for i, value := range values {
		if places != nil {
			i = int(places[i])
		}
		sums[p.labels[i]] += float64(value)
		counts[p.labels[i]]++
		sum, squares = sum+float64(value), squares+float64(value)*float64(value)
	}
	nodes := float64(len(p.nodes))
	mean := sum / nodes
	variance := squares/nodes - mean*mean
	for label, size := range p.sizes {
		distance := sums[label]/float64(size) - mean
		between += distance * distance * float64(size) / nodes
		if 2*counts[label] > size && distance*distance > squaredDeviations*variance {
			return true
		}
	}
	return between > explained*variance
}

// NoteLeakingFeatures probes the features that came as lists or as a matrix, and names the first leak of each column.
// e is nil for a ready-made matrix, and source is where a matrix came from.
func NoteLeakingFeatures(e *Encoding, nodes Nodes, all *graph.Features, source string, warnf Warnf) {
	coders := cmp.Or(e, &Encoding{Columns: []Column{{Kind: KindMatrix, Width: all.Cols}}}).coders()
	var p *leakProbe
	var features graph.Features // a row for each
	for i := range coders {
		c := &coders[i]
		if c.Kind != KindList && !c.FromFile() {
			continue
		}
		if p == nil {
			p = newLeakProbe(nodes)
			features = arrays.Transpose(all.Select(p.nodes))
		}
		sample := make([]float32, len(p.nodes))
		for entry := range c.Width {
			places, values := features.Row(c.first + entry)
			if len(values) < minLeakClass || !p.worthSorting(places, values) {
				continue
			}
			features.CopyRow(sample, c.first+entry)
			leak := leakIn(p, sample)
			if leak == "" {
				continue
			}
			if c.Kind == KindList {
				NoteLeakingColumn(c.Name, fmt.Sprintf("its entry %d %s", entry, leak), warnf)
			} else {
				warnf("feature %d of %s is a likely leak: alone it %s. If it is not known at prediction, take it out",
					entry, source, leak)
			}
			break
		}
	}
}

// NoteLeakingColumn warns of what a column gives away.
func NoteLeakingColumn(name, leak string, warnf Warnf) {
	warnf("column %q is a likely leak: alone %s. If it is not known at prediction, pass --ignore-columns %[1]q", name, leak)
}
