package rowgraph

import (
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// Build returns the rows' features, and the messages between them.
func (t *Table) Build(ctx context.Context) (graph.Features, arrays.Edges, error) {
	rows, width := t.Own.Rows, t.Own.Cols+t.Encoding.Width()
	if err := arrays.CheckLimit("features", width, arrays.MaxFeatures); err != nil {
		return graph.Features{}, arrays.Edges{}, err
	}
	// The layout decides the order of sums, so it must not depend on any label.
	sparse := t.sparseColumns() > width/2
	dense := int64(width)
	if sparse {
		dense -= int64(t.sparseColumns())
	}
	if int64(rows)*dense > arrays.MaxValues {
		return graph.Features{}, arrays.Edges{}, arrays.ErrTooManyValues
	}
	t.arrange()
	histories, err := t.sumUp(ctx)
	if err != nil {
		return graph.Features{}, arrays.Edges{}, err
	}
	features := graph.Features{Cols: width, Offsets: []int32{0}}
	if !sparse {
		features = graph.Features{Cols: width, Values: make([]float32, 0, rows*width)}
	}
	var links arrays.Edges
	var latest []int32
	scratch := make([]float32, width)
	for row := range rows {
		r := t.row(row)
		_, past := histories.Row(row)
		copy(t.describe(scratch, r), past)
		if len(features.Values) > arrays.MaxValues-width {
			return graph.Features{}, arrays.Edges{}, arrays.ErrTooManyValues
		}
		features.AppendDense(scratch)
		latest = t.latest(latest[:0], r)
		for _, earlier := range latest {
			links.Add(earlier, int32(row))
		}
	}
	return features, links, ctx.Err()
}

// sparseColumns counts the features that are mostly zeros.
func (t *Table) sparseColumns() (count int) {
	if t.Own.Sparse() {
		count = t.Own.Cols
	}
	for end := range t.Ends {
		if t.Nodes.Sparse() && t.Encoding.Described(end) {
			count += t.Nodes.Cols
		}
	}
	return count
}

// rowOf is one row of a matrix.
type rowOf struct {
	matrix *graph.Features
	row    int
}

// row is one of the table's, or a new one.
type row struct {
	keys  [reverse + 1]int32
	place float64
	own   rowOf
	ends  [2]rowOf
}

func (t *Table) row(number int) row {
	r := row{place: t.places[number], own: rowOf{&t.Own, number}}
	for key := range r.keys {
		r.keys[key] = t.keys[key][number]
	}
	for end := range r.ends {
		r.ends[end] = rowOf{&t.Nodes, int(r.keys[end])}
	}
	return r
}

// describe sets the features that need no other row, and returns the rest.
func (t *Table) describe(features []float32, r row) []float32 {
	put := func(from rowOf) {
		from.matrix.CopyRow(features, from.row)
		features = features[from.matrix.Cols:]
	}
	put(r.own)
	if t.Encoding.Clock {
		history.WriteClock(features, r.place)
		features = features[history.ClockWidth:]
	}
	for end, node := range r.ends {
		if t.Encoding.Described(end) {
			put(node)
		}
	}
	return features
}

// latest appends the rows that send messages to r: those of each of its ends, in either role.
func (t *Table) latest(rows []int32, r row) []int32 {
	perRole := t.Encoding.Links
	if !t.Encoding.Ends.HasKinds() { // an end is a source in some rows, and a target in others
		perRole /= 2
	}
	for _, v := range views[:t.Encoding.Histories()] {
		if v.among != pair {
			rows = append(rows, history.Latest(t.indices[v.among].Of(r.keys[v.asked]), t.places, r.place, perRole)...)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// walks go along the columns of an entity's rows and, if they are inputs, along their labels.
type walks []*history.Walk

func (t *Table) newWalks() walks {
	w := walks{t.Encoding.History.NewWalk(&t.columns)}
	if labels := t.Encoding.Labels; labels != nil {
		w = append(w, labels.NewWalk(&t.labels))
	}
	return w
}

func (w walks) start(rows []int32) {
	for _, walk := range w {
		walk.Start(rows)
	}
}

// write sets one history's features for a row, from its place and its summarised values.
func (w walks) write(features []float32, place float64, own []float32) {
	for _, walk := range w {
		walk.Advance(place)
		walk.Write(features, place, own)
		features = features[walk.Width():]
	}
}

// sumUp returns the features of every row's histories.
func (t *Table) sumUp(ctx context.Context) (graph.Features, error) {
	width, count := t.Encoding.HistoryWidth(), t.Encoding.Histories()
	all := graph.Dense(width, make([]float32, t.Own.Rows*width))
	for i, v := range views[:count] {
		askers := history.NewIndex(t.keys[v.asked], t.order)
		const leastKeys = 256
		spread.Over(askers.Keys(), leastKeys, func(first, end int) {
			w := t.newWalks()
			ofColumns := w[0]
			for key := int32(first); key < int32(end) && ctx.Err() == nil; key++ {
				w.start(t.indices[v.among].Of(key))
				for _, asker := range askers.Of(key) {
					_, features := all.Row(int(asker))
					// Without times the columns' sums are over all the entity's rows, so the asker takes itself out.
					amongThem := t.Times == nil && t.keys[v.among][asker] == key
					if amongThem {
						ofColumns.Weigh(asker, -1)
					}
					_, own := t.columns.Values.Row(int(asker))
					w.write(features[i*width/count:], t.places[asker], own)
					if amongThem {
						ofColumns.Weigh(asker, 1)
					}
				}
			}
		})
	}
	return all, ctx.Err()
}

// NewRow is a row that the table does not have.
type NewRow struct {
	// Ends are -1 for a node that the table does not have either. Nodes then has its features.
	Ends  [2]int32
	Nodes [2]graph.Features
	Own   graph.Features
	// Time is NaN for just after the table's last row, and without times.
	Time float64
}

// Add returns the features that a new row would have, and the rows that would send it messages. It needs Build first.
func (t *Table) Add(n NewRow) (features []float32, sources []int32) {
	from, to := n.Ends[source], n.Ends[target]
	r := row{keys: [...]int32{from, to, t.pairOf(from, to), t.pairOf(to, from)}, place: n.Time, own: rowOf{&n.Own, 0}}
	switch {
	case t.Times == nil:
		r.place = lastPlace
	case math.IsNaN(n.Time):
		r.place = history.After(t.Times[t.order[len(t.order)-1]])
	}
	for end, node := range n.Ends {
		r.ends[end] = rowOf{&t.Nodes, int(node)}
		if node < 0 {
			r.ends[end] = rowOf{&n.Nodes[end], 0}
		}
	}
	features = make([]float32, t.Own.Cols+t.Encoding.Width())
	histories := t.describe(features, r)
	w, own := t.newWalks(), n.Own.Pick(t.Encoding.Summarised).Values
	count := t.Encoding.Histories()
	for i, v := range views[:count] {
		w.start(t.indices[v.among].Of(r.keys[v.asked]))
		w.write(histories[i*len(histories)/count:], r.place, own)
	}
	return features, t.latest(nil, r)
}
