package models

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// Explainer says what moved a model's answers on one graph, by occlusion: it takes one thing away, and asks again.
// Zeiler and Fergus, "Visualizing and Understanding Convolutional Networks", ECCV 2014.
type Explainer struct {
	model *Model
	data  *dataset.Graph
	// By type, what stands in for a feature that is taken away.
	means, medians [][]float32
}

// Cause is a column, a neighbour or a relation, and by how much an answer is stronger with it than without: in the
// log-odds of the class or the tags that were answered, or in a number's own units.
type Cause struct {
	Name      string // of a column or a relation
	Neighbour int32
	Effect    float32
}

// Explanation lists the strongest causes. Of one answer, those that spoke for it come first, and those against it last.
type Explanation struct{ Columns, Neighbours, Relations []Cause }

// The most causes of one kind that are listed for one answer, and overall.
const causesOfOne, causesOverall = 10, 20

// Explainer returns one for a graph, which it does not change. It may be used in several goroutines at once.
func (m *Model) Explainer(data *dataset.Graph) (*Explainer, error) {
	if err := cmp.Or(m.CheckClassifies(), m.checkGraph(data)); err != nil {
		return nil, err
	}
	e := &Explainer{model: m, data: data, means: meanFeatures(data, m.Encoding), medians: medianFeatures(data)}
	for _, o := range m.Encoding.Origins(data.Features.Cols) {
		if o.Column != nil && o.Column.Kind == dataset.KindCategory && o.Step == 1 {
			chooseCommonest(e.medians[o.Type][o.First:][:o.Width], e.means[o.Type][o.First:][:o.Width])
		}
	}
	return e, nil
}

// chooseCommonest mends the medians of a column's categories. If none has a majority they spell an empty cell, which
// the model may never have seen, and its wild answer would pass for the column's effect.
func chooseCommonest(medians, shares []float32) {
	var filled float32
	for _, share := range shares {
		filled += share
	}
	if filled > 0.5 {
		clear(medians)
		medians[score.Argmax(shares)] = 1
	}
}

// Explain returns the Columns and the Neighbours that moved a node's answer most.
func (e *Explainer) Explain(ctx context.Context, node int32) (Explanation, error) {
	if err := checkNodes(e.data, []int32{node}); err != nil {
		return Explanation{}, err
	}
	return e.explain(ctx, newNeighbourhood(e.data, []int32{node}))
}

// ExplainNew is Explain for a node that the graph does not have.
func (e *Explainer) ExplainNew(ctx context.Context, node NewNode) (Explanation, error) {
	around, err := e.model.aroundNew(e.data, node)
	if err != nil {
		return Explanation{}, err
	}
	return e.explain(ctx, around)
}

func (e *Explainer) explain(ctx context.Context, around *neighbourhood) (found Explanation, err error) {
	t, err := e.newTrial(ctx, around, func(effects []float32) float32 { return effects[0] })
	if err != nil {
		return found, err
	}
	if found.Columns, err = t.columns(ctx, math.MaxInt, causesOfOne); err != nil {
		return found, err
	}
	found.Neighbours, err = t.neighbours(ctx)
	// Under a mean, a bystander dilutes a cause as much as the cause adds, so size alone cannot tell them apart.
	bySupport := func(a, b Cause) int { return cmp.Compare(b.Effect*t.direction, a.Effect*t.direction) }
	slices.SortStableFunc(found.Columns, bySupport)
	slices.SortStableFunc(found.Neighbours, bySupport)
	return found, err
}

// Overall returns the Columns and the Relations that moved the answers of some nodes most, by the mean size of their
// effects. It takes the first few of the nodes, and more where their neighbourhoods are small.
func (e *Explainer) Overall(ctx context.Context, nodes []int32) (found Explanation, err error) {
	const fewest, most, growth = 16, 256, 4
	const widestSplit = 64 // a wider matrix counts as one column
	if err := checkNodes(e.data, nodes); err != nil || len(nodes) == 0 {
		return found, err
	}
	var t *trial
	for count := fewest; count <= most; count *= growth {
		larger, err := e.newTrial(ctx, newNeighbourhood(e.data, nodes[:min(count, len(nodes))]), meanSize)
		if err != nil {
			return found, err
		}
		if t != nil && larger.work() > max(searchWork/causesOverall, 2*t.work()) {
			break
		}
		t = larger
	}
	if found.Columns, err = t.columns(ctx, widestSplit, causesOverall); err != nil {
		return found, err
	}
	found.Relations, err = t.relations(ctx)
	return found, err
}

func meanSize(effects []float32) (mean float32) {
	for _, effect := range effects {
		mean += size(effect) / float32(len(effects))
	}
	return mean
}

func size(effect float32) float32 { return max(effect, -effect) }

// strength returns how strongly a row of logits gives an answer, which need not be its own.
func (m *Model) strength(logits []float32, answer, own Answer) float32 {
	temperature := float32(cmp.Or(m.Temperature, 1))
	switch m.LabelType {
	case dataset.NumberLabel:
		return own.Amount
	case dataset.TagLabels:
		tags := answer.Tagged.Tags
		if len(tags) == 0 {
			tags = []int32{score.Argmax(answer.Tagged.Probabilities)}
		}
		var sum float32
		for _, logit := range graph.Pick(logits, tags) {
			sum += logit
		}
		return sum / float32(len(tags)) / temperature
	}
	// log p/(1−p) = z[c] − log Σ_{j≠c} exp z[j]
	others := slices.Delete(slices.Clone(logits), int(answer.Class), int(answer.Class)+1)
	if len(others) == 0 {
		return 0
	}
	largest, sum := slices.Max(others), 0.0
	for _, logit := range others {
		sum += math.Exp(float64((logit - largest) / temperature))
	}
	return (logits[answer.Class]-largest)/temperature - float32(math.Log(sum))
}

// searchWork is about how many multiplications one search may take.
const searchWork = 2e9

// strongest returns the candidates, numbered from 0, whose effects are largest. If they are too many to try one by one
// in so many passes, it tries groups, and halves the strongest group until one candidate is left.
func strongest(candidates, passes, keep int, effectOf func(first, end int) (float32, error)) ([]group, error) {
	var groups []group
	var err error
	try := func(first, end int) group {
		g := group{first: first, end: end}
		if passes--; err == nil {
			g.effect, err = effectOf(first, end)
		}
		return g
	}
	count := candidates
	if candidates > passes {
		count = passes / 2
	}
	for i := range count {
		groups = append(groups, try(i*candidates/count, (i+1)*candidates/count))
	}
	for err == nil {
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(size(b.effect), size(a.effect)) })
		at := slices.IndexFunc(groups[:min(keep, len(groups))], group.isMany)
		if at < 0 || passes <= 0 {
			break
		}
		for groups[at].isMany() {
			middle := (groups[at].first + groups[at].end) / 2
			stronger, weaker := try(groups[at].first, middle), try(middle, groups[at].end)
			if size(weaker.effect) > size(stronger.effect) {
				stronger, weaker = weaker, stronger
			}
			groups[at] = stronger
			groups = append(groups, weaker)
		}
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return g.isMany() || g.effect == 0 })
	return groups[:min(keep, len(groups))], err
}

// group is some candidates, and the effect of taking all of them away.
type group struct {
	first, end int
	effect     float32
}

func (g group) isMany() bool { return g.end-g.first > 1 }
