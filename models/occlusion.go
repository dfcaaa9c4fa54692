package models

import (
	"context"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
)

// trial asks a model about some nodes again and again, each time with something taken from their neighbourhood.
type trial struct {
	*Explainer
	nodes     []int32 // the excerpt's, in the graph
	whole     *excerpt
	known     task.Rows
	answers   []Answer
	strengths []float32
	direction float32                         // the sign of an effect that speaks for the first node's answer
	join      func(effects []float32) float32 // makes one effect of the nodes'
}

func (e *Explainer) newTrial(ctx context.Context, around *neighbourhood, join func([]float32) float32) (t *trial, err error) {
	t = &trial{Explainer: e, join: join}
	if t.whole, t.known, err = around.excerpt(e.model); err != nil {
		return nil, err
	}
	t.nodes = around.Rows
	t.strengths, err = t.ask(ctx, t.whole)
	return t, err
}

// ask returns the strengths of the answers that were given the first time.
func (t *trial) ask(ctx context.Context, x *excerpt) (strengths []float32, err error) {
	logits, err := t.model.run(ctx, x, t.known)
	if err != nil {
		return nil, err
	}
	answers, err := t.model.Answers(logits)
	if t.answers == nil {
		t.answers, t.direction = answers, 1
		if t.model.LabelType == dataset.NumberLabel && logits[0] < 0 { // below the usual amount
			t.direction = -1
		}
	}
	rows := task.Table{Width: t.model.Spec.Classes, Values: logits}
	for i, own := range answers {
		strengths = append(strengths, t.model.strength(rows.Row(int32(i)), t.answers[i], own))
	}
	return strengths, err
}

func (t *trial) effect(ctx context.Context, without *excerpt) (float32, error) {
	effects, err := t.ask(ctx, without)
	if err != nil {
		return 0, err
	}
	for i, weaker := range effects {
		effects[i] = t.strengths[i] - weaker
	}
	return t.join(effects), nil
}

// work is about how many multiplications a pass takes, or as long as.
func (t *trial) work() float64 {
	const perPass, perEntry = 2e6, 40
	hidden := t.model.Spec.Hidden
	work := perPass
	for _, features := range t.whole.features {
		work += float64(len(features.Values) * (hidden + perEntry))
		if t.model.Scaling.Mean != nil { // which fills sparse rows
			work += float64(features.Rows * features.Cols * (hidden + perEntry))
		}
	}
	for _, hop := range t.whole.hops {
		work += float64(hop.Own*hidden*hidden + len(hop.Sources)*(hidden+perEntry))
	}
	return work
}

func (t *trial) passes() int {
	const fewest = 40
	return max(int(searchWork/t.work()), fewest)
}

// columns tries each column in the whole neighbourhood at once, and each feature of a matrix of up to widestSplit.
func (t *trial) columns(ctx context.Context, widestSplit, keep int) (causes []Cause, err error) {
	var candidates [][]dataset.Origin // the origins of one name
	places := map[string]int{}
	for _, origin := range t.model.Encoding.Origins(t.model.Spec.Features) {
		if origin.Column != nil && origin.Column.FromFile() && origin.Width <= widestSplit {
			candidates = append(candidates, t.split(origin)...)
			continue
		}
		if _, met := places[origin.Name]; !met {
			places[origin.Name] = len(candidates)
			candidates = append(candidates, nil)
		}
		candidates[places[origin.Name]] = append(candidates[places[origin.Name]], origin)
	}
	found, err := strongest(len(candidates), t.passes()/2, keep, func(first, end int) (float32, error) {
		return t.effectOfFeatures(ctx, slices.Concat(candidates[first:end]...))
	})
	for _, g := range found {
		causes = append(causes, Cause{Name: candidates[g.first][0].Name, Effect: g.effect})
	}
	return causes, err
}

// effectOfFeatures returns the larger of two. A mean hides a rare flag, which it spreads over all neighbours, and a
// median hides the commonest category.
func (t *trial) effectOfFeatures(ctx context.Context, origins []dataset.Origin) (float32, error) {
	byMean, err := t.effect(ctx, t.withoutFeatures(origins, t.means))
	differs := func(o dataset.Origin) bool {
		return !slices.Equal(t.means[o.Type][o.First:][:o.Width], t.medians[o.Type][o.First:][:o.Width])
	}
	if err != nil || !slices.ContainsFunc(origins, differs) {
		return byMean, err
	}
	byMedian, err := t.effect(ctx, t.withoutFeatures(origins, t.medians))
	if size(byMedian) > size(byMean) {
		return byMedian, err
	}
	return byMean, err
}

// split returns a candidate for each of a matrix's features that the neighbourhood has, the node's own first.
func (t *trial) split(matrix dataset.Origin) (candidates [][]dataset.Origin) {
	features := &t.whole.features[matrix.Type]
	present := graph.Span(matrix.First, matrix.First+matrix.Width)
	if features.Sparse() {
		present = features.Columns
	}
	listed := make([]bool, features.Cols)
	for _, feature := range present {
		if index := int(feature) - matrix.First; index >= 0 && index < matrix.Width && !listed[feature] {
			listed[feature] = true
			name := fmt.Sprintf("%s[%d]", matrix.Name, index)
			candidates = append(candidates, []dataset.Origin{{Name: name, Type: matrix.Type, First: int(feature), Width: 1}})
		}
	}
	return candidates
}

// neighbours tries each of the first node's.
func (t *trial) neighbours(ctx context.Context) (causes []Cause, err error) {
	if len(t.whole.hops) == 0 {
		return nil, nil
	}
	sources := slices.Compact(slices.Sorted(slices.Values(t.whole.hops[0].SourcesOf(0))))
	found, err := strongest(len(sources), t.passes(), causesOfOne, func(first, end int) (float32, error) {
		gone := make([]bool, len(t.nodes))
		for _, source := range sources[first:end] {
			gone[source] = true
		}
		return t.effect(ctx, t.withoutEdges(func(edges *graph.Adjacency, edge int32) bool { return gone[edges.Sources[edge]] }))
	})
	for _, g := range found {
		causes = append(causes, Cause{Neighbour: t.nodes[sources[g.first]], Effect: g.effect})
	}
	return causes, err
}

// relations tries each of a typed graph's, or else all edges as one.
func (t *trial) relations(ctx context.Context) (causes []Cause, err error) {
	if len(t.whole.hops) == 0 {
		return nil, nil
	}
	relations := t.data.Schema.Relations
	if !t.data.Schema.Typed() {
		relations = []dataset.Relation{{Name: "edges"}}
	}
	found, err := strongest(len(relations), len(relations), causesOverall, func(relation, _ int) (float32, error) {
		return t.effect(ctx, t.withoutEdges(func(edges *graph.Adjacency, edge int32) bool {
			return edges.Relations == nil || int(edges.Relations[edge]) == relation
		}))
	})
	for _, g := range found {
		causes = append(causes, Cause{Name: relations[g.first].Name, Effect: g.effect})
	}
	return causes, err
}

// withoutEdges returns the excerpt without some, which the degrees of their targets then lack too.
func (t *trial) withoutEdges(gone func(edges *graph.Adjacency, edge int32) bool) *excerpt {
	x := *t.whole
	x.hops = make([]program.Hop, len(x.hops))
	// The farthest hop has the edges into every row that has any.
	before, after := &t.whole.hops[len(x.hops)-1].Adjacency, &x.hops[len(x.hops)-1].Adjacency
	for i, hop := range t.whole.hops {
		x.hops[i] = hop
		x.hops[i].Adjacency = hop.Clone()
		x.hops[i].Remove(func(edge int32) bool { return gone(&hop.Adjacency, edge) })
		x.hops[i].Degrees = func() []float32 {
			degrees := hop.Degrees()
			for row := range min(len(degrees), before.Nodes()) {
				degrees[row] -= before.Degree(row) - after.Degree(row)
			}
			return degrees
		}
	}
	return &x
}

// withoutFeatures returns the excerpt with typical values in place of some.
func (t *trial) withoutFeatures(origins []dataset.Origin, typical [][]float32) *excerpt {
	x := *t.whole
	x.features = slices.Clone(x.features)
	for nodeType := range x.features {
		var gone []int32
		for _, origin := range origins {
			if origin.Type == nodeType {
				gone = append(gone, graph.Span(origin.First, origin.First+origin.Width)...)
			}
		}
		if gone != nil {
			slices.Sort(gone)
			x.features[nodeType] = replaced(&x.features[nodeType], gone, typical[nodeType])
		}
	}
	return &x
}

// replaced returns a copy of a matrix in which some ascending features have their typical value in every row.
func replaced(features *dataset.Features, gone []int32, typical []float32) dataset.Features {
	if !features.Sparse() {
		values := slices.Clone(features.Values)
		for row := range slices.Chunk(values, features.Cols) {
			for _, feature := range gone {
				row[feature] = typical[feature]
			}
		}
		return dataset.Dense(features.Cols, values)
	}
	isGone := make([]bool, features.Cols)
	for _, feature := range gone {
		isGone[feature] = true
	}
	added := slices.DeleteFunc(gone, func(feature int32) bool { return typical[feature] == 0 })
	out := dataset.Features{Cols: features.Cols, Offsets: []int32{0}}
	put := func(feature int32, value float32) {
		out.Columns, out.Values = append(out.Columns, feature), append(out.Values, value)
	}
	for row := range features.Rows {
		places, values := features.Row(row)
		due := added
		for i, feature := range places {
			for ; len(due) > 0 && due[0] < feature; due = due[1:] {
				put(due[0], typical[due[0]])
			}
			if !isGone[feature] {
				put(feature, values[i])
			}
		}
		for _, feature := range due {
			put(feature, typical[feature])
		}
		out.EndRow()
	}
	return out
}

// meanFeatures returns each feature's mean, but for a word's absence: the means of many rare ones would fill sparse rows.
func meanFeatures(data *dataset.Graph, encoding *dataset.Encoding) (typical [][]float32) {
	const mostFilled = 64
	byType := data.FeaturesByType()
	for _, features := range byType {
		means, rows := make([]float32, features.Cols), dataset.SampleRows(features.Rows)
		for _, row := range rows {
			scratch.Visit()
			places, values := features.Row(int(row))
			for i, value := range values {
				if places != nil {
					i = int(places[i])
				}
				means[i] += value / float32(len(rows))
			}
		}
		typical = append(typical, means)
	}
	for _, origin := range encoding.Origins(data.Features.Cols) {
		if byType[origin.Type].Sparse() && origin.Column != nil && origin.Width > mostFilled {
			clear(typical[origin.Type][origin.First:][:origin.Width])
		}
	}
	return typical
}

// medianFeatures returns each feature's median over a few rows.
func medianFeatures(data *dataset.Graph) (typical [][]float32) {
	const few = 63
	for _, features := range data.FeaturesByType() {
		medians, column := make([]float32, features.Cols), make([]float32, min(few, features.Rows))
		typical = append(typical, medians)
		if len(column) == 0 {
			continue
		}
		sample, rows := dataset.SampleRows(features.Rows), make([][]float32, len(column))
		for i := range rows {
			rows[i] = make([]float32, features.Cols)
			features.CopyRow(rows[i], int(sample[i*len(sample)/len(rows)]))
		}
		for feature := range medians {
			for i, row := range rows {
				column[i] = row[feature]
			}
			slices.Sort(column)
			medians[feature] = column[len(column)/2]
		}
	}
	return typical
}
