package tables

import (
	"context"
	"math"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// mostOnwardValues is how many numbers describe the far end of a neighbour's edge.
const mostOnwardValues = 32

// wantsOnward reports whether the nodes get features from their neighbours' edges.
func (r *tableReader) wantsOnward() bool {
	o := r.options
	if o.Predicting {
		return r.timeline != nil && o.Encoding.HasOnward()
	}
	return r.timeline != nil && o.Onward && r.timeline.Edges.Name != ""
}

// addOnward appends those features. made has each edge's time, or is nil.
func (r *tableReader) addOnward(ctx context.Context, edges arrays.Edges, made []float64) error {
	g, o := r.graph, r.options
	if g.Features.Cols == 0 {
		flags := o.Flags
		flags.LeaveFeatureless = false
		if err := g.InventFeatures(ctx, o.With(flags)); err != nil {
			return err
		}
	}
	if o.Encoding == nil {
		g.Encoding.Onward = &history.Summary{Span: g.TrainingSpan(), Ages: true}
		if !g.Encoding.Featureless() {
			g.Encoding.Onward.Values = min(g.Features.Cols, mostOnwardValues)
		}
		o.Notef("each node gets %d features from its neighbours' edges as of its own time (--graph-features)",
			g.Encoding.Onward.Width())
	}
	summary := g.Encoding.Onward
	if int64(g.Features.Rows)*int64(summary.Width())+int64(len(g.Features.Values)) > arrays.MaxValues {
		return arrays.ErrTooManyValues
	}
	from, to, known := r.timeline.onwardEdges(edges, made)
	onward := history.NewOnward(summary, from, to, known, fold(&g.Features, summary.Values))
	sparse := g.Features.Sparse() && g.Features.Cols > summary.Width()
	g.Features = graph.Beside(g.Features, onward.OfAll(ctx, &g.Adjacency, g.Times), sparse)
	if o.Predicting {
		g.Onward = onward
	}
	return ctx.Err()
}

// onwardEdges returns each edge in the directions in which it informs, and from when on it and its source are known.
func (t *timeline) onwardEdges(edges arrays.Edges, made []float64) (from, to []int32, known []float64) {
	for edge, source := range edges.Sources {
		target := edges.Targets[edge]
		time := max(t.times[source], t.times[target])
		if made != nil {
			time = max(time, made[edge])
		}
		if source == target || math.IsNaN(time) || time == always {
			continue
		}
		from, to, known = append(from, source), append(to, target), append(known, time)
		if !t.Directed {
			from, to, known = append(from, target), append(to, source), append(known, time)
		}
	}
	return from, to, known
}

// fold adds a matrix's columns up into so many, and squashes the sums, which may be in any unit.
func fold(x *graph.Features, width int) graph.Features {
	folded := graph.Features{Rows: x.Rows, Cols: width, Values: make([]float32, x.Rows*width)}
	for row := 0; row < x.Rows && width > 0; row++ {
		_, sums := folded.Row(row)
		places, values := x.Row(row)
		for place, value := range values {
			if places != nil {
				place = int(places[place])
			}
			sums[place%width] += value
		}
		for i, sum := range sums {
			sums[i] = float32(history.Squash(float64(sum)))
		}
	}
	return folded
}

// EncodeOnward returns the features that a new node has from the edges of the neighbours that it hears.
func EncodeOnward(g *loading.Graph, e *columns.Encoding, values map[string]any, neighbours []int32) ([]float32, error) {
	if len(neighbours) == 0 {
		return make([]float32, e.Onward.Width()), nil
	}
	if g.Onward == nil {
		return nil, fault.Inputf("the model reads the later edges of a node's neighbours, which a part does not hold; " +
			"serve the tables with --nodes and --edges")
	}
	own, err := readOwnTime(e.Time, spanOf(g.Times), values)
	if err != nil {
		return nil, err
	}
	return g.Onward.OfNew(neighbours, own.time), nil
}
