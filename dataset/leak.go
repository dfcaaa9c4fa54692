package dataset

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

const (
	// likelyLeak is the score of a column that tells 19 of 20 nodes' classes, with some room for chance.
	likelyLeak = 0.88

	minLeakNodes, maxLeakNodes = 20, 4000
)

// leakProbe measures how well one column alone tells the training nodes'
// classes. It sorts the nodes by the column and lets each take the class of
// the one before it. The score is the recall, averaged over the classes so
// that a large class cannot earn it alone.
type leakProbe struct {
	nodes   []int32 // shuffled, or a table sorted by class would pass for a leak
	labels  []int32
	sizes   map[int32]int
	classes int
}

func newLeakProbe(g *Graph) *leakProbe {
	p := &leakProbe{labels: g.Labels, sizes: map[int32]int{}}
	for node, split := range g.Splits {
		if split == Train {
			p.nodes = append(p.nodes, int32(node))
		}
	}
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(p.nodes), func(i, j int) { p.nodes[i], p.nodes[j] = p.nodes[j], p.nodes[i] })
	p.nodes = p.nodes[:min(len(p.nodes), maxLeakNodes)]
	for _, node := range p.nodes {
		p.sizes[g.Labels[node]]++
	}
	p.nodes = slices.DeleteFunc(p.nodes, func(node int32) bool { return p.sizes[g.Labels[node]] < 3 })
	for _, size := range p.sizes {
		if size >= 3 {
			p.classes++
		}
	}
	return p
}

func (p *leakProbe) ofNumbers(values []float64) float64 { return leakScore(p, values) }
func (p *leakProbe) ofText(cells []string) float64      { return leakScore(p, cells) }

func leakScore[T cmp.Ordered](p *leakProbe, values []T) float64 {
	if len(p.nodes) < minLeakNodes || p.classes < 2 {
		return 0
	}
	order := slices.Clone(p.nodes)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(values[a], values[b]) })
	score := 0.0
	for i := 1; i < len(order); i++ {
		// Each class's first node has another class before it even in a perfect order.
		if label := p.labels[order[i]]; label == p.labels[order[i-1]] {
			score += 1 / float64(p.sizes[label]-1)
		}
	}
	return score / float64(p.classes)
}
