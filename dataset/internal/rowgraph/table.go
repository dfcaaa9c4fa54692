// Package rowgraph makes a graph whose nodes are the rows of a table with two keys, such as payments.
//
// Every row has a place in one order, and hears only rows of strictly earlier places: as sums among its features, and
// as messages from the latest of them. So nothing of a later place reaches a row at any depth, nor does its own label.
// With times, a row's place is its time. Without, the training rows are in a random order and all others come last,
// as in the ordered target statistics of Prokhorenkova et al., "CatBoost: unbiased boosting with categorical
// features", NeurIPS 2018. Only the sums of the columns, which hold no label, are then over all other rows.
package rowgraph

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// The keys of a row. Its reverse is the pair of its target and its source.
const (
	source = iota
	target
	pair
	reverse
)

// view is one history of a row: that of the rows whose key among is the row's own key asked.
type view struct{ asked, among int }

// views begins with those that two kinds of node have.
var views = [...]view{{source, source}, {target, target}, {pair, pair}, {source, target}, {target, source}, {reverse, pair}}

// Table is the rows. Its lists have an entry for each.
type Table struct {
	Encoding *columns.RowEncoding
	// Ends are the sources and the targets, as rows of Nodes.
	Ends  [2][]int32
	Nodes graph.Features
	// Find returns the node that an id names at one end, or -1.
	Find func(end int, id string) int32
	// Own are the features of the rows' own columns.
	Own graph.Features
	// Times is nil without times.
	Times []float64
	// Facts are equal for rows that say the same, and depend neither on labels nor on the order of the rows.
	Facts []keyed.Key
	// Splits are read only without times.
	Splits []graph.Split
	// Labels are the values that Encoding.Labels sums up, of the rows whose labels are Readable by others.
	Labels   graph.Features
	Readable []bool

	places          []float64
	order           []int32 // by place
	keys            [reverse + 1][]int32
	indices         [pair + 1]history.Index
	pairs           map[[2]int32]int32
	columns, labels history.Log
}

// lastPlace is the place, without times, of the rows that do not train.
const lastPlace = 2

// arrange puts the rows in order, and files them under their keys.
func (t *Table) arrange() {
	t.places = t.Times
	if t.Times == nil {
		t.places = t.drawPlaces()
	}
	t.order = graph.Span(0, len(t.places))
	slices.SortFunc(t.order, func(a, b int32) int {
		if t.places[a] != t.places[b] {
			return cmp.Compare(t.places[a], t.places[b])
		}
		return cmp.Or(cmp.Compare(t.Facts[a], t.Facts[b]), cmp.Compare(a, b))
	})
	t.numberPairs()
	for key := range t.indices {
		t.indices[key] = history.NewIndex(t.keys[key], t.order)
	}
	t.columns = history.Log{Times: t.Times, Values: t.Own.Pick(t.Encoding.Summarised)}
	if t.Encoding.Labels != nil {
		t.labels = history.Log{Times: t.Encoding.Labels.KnownAfter(t.places, t.Readable), Values: t.Labels}
	}
}

// drawPlaces gives the copies of a training row its place, so that none of them reads the label of another.
func (t *Table) drawPlaces() []float64 {
	trained := map[keyed.Key]bool{}
	for row, split := range t.Splits {
		if split == graph.Train {
			trained[t.Facts[row]] = true
		}
	}
	places := make([]float64, len(t.Facts))
	for row, fact := range t.Facts {
		places[row] = lastPlace
		if trained[fact] {
			places[row] = Uniform(fact.With(0))
		}
	}
	return places
}

// Uniform returns a number from 0 up to 1.
func Uniform(key keyed.Key) float64 { return float64(key>>11) / (1 << 53) }

func (t *Table) numberPairs() {
	rows := len(t.order)
	t.keys = [...][]int32{t.Ends[source], t.Ends[target], make([]int32, rows), make([]int32, rows)}
	t.pairs = map[[2]int32]int32{}
	for row, from := range t.Ends[source] {
		ends := [2]int32{from, t.Ends[target][row]}
		number, seen := t.pairs[ends]
		if !seen {
			number = int32(len(t.pairs))
			t.pairs[ends] = number
		}
		t.keys[pair][row] = number
	}
	for row, from := range t.Ends[source] {
		t.keys[reverse][row] = t.pairOf(t.Ends[target][row], from)
	}
}

func (t *Table) pairOf(from, to int32) int32 {
	if number, seen := t.pairs[[2]int32{from, to}]; seen {
		return number
	}
	return -1
}
