package drift

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Gauge reads one value per node from a column's features.
type Gauge struct {
	Name string // begins a sentence about it
	Rule
	Amounts bool
	// Single says that it is one feature of a matrix, which also has a gauge as a whole.
	Single bool
	origin columns.Origin
}

// mostSingles bounds the features of a matrix that are judged one by one, as each adds to a model's file.
const mostSingles = 64

// Gauges returns those of all columns among some origins.
func Gauges(origins []columns.Origin) (gauges []Gauge) {
	for _, o := range origins {
		if o.Column == nil || o.Column.Kind == columns.KindRandom {
			continue
		}
		g := Gauge{Name: fmt.Sprintf("column %q%s", o.Name, o.Place), Rule: Rule{Empty: "empty"}, origin: o}
		switch o.Column.Kind {
		case columns.KindNumber, columns.KindList, columns.KindMatrix:
			g.Amounts, g.Empty = true, "empty or 0"
		case columns.KindDate:
			g.Amounts, g.Format = true, formatDays
		case columns.KindCategory:
			g.Empty = "empty or of a new category"
		default:
		}
		if g.isVector() {
			g.Name = "the length of " + g.Name
		}
		gauges = append(gauges, g)
		for i := 0; o.Column.Kind == columns.KindMatrix && o.Width <= mostSingles && i < o.Width; i++ {
			single := g
			single.Name, single.Single = fmt.Sprintf("column \"%s[%d]\"", o.Name, i), true
			single.origin.First, single.origin.Width = o.First+i, 1
			single.origin.Column = &columns.Column{Kind: columns.KindNumber, Width: 1}
			gauges = append(gauges, single)
		}
	}
	return gauges
}

func formatDays(days float64) string {
	const secondsPerDay = 24 * 60 * 60
	return time.Unix(int64(days*secondsPerDay), 0).UTC().Format(time.DateOnly)
}

// Type returns that of the nodes which have the column.
func (g *Gauge) Type() int { return g.origin.Type }

func (g *Gauge) isVector() bool {
	return g.origin.Column.Kind == columns.KindList || g.origin.Column.Kind == columns.KindMatrix
}

// Read returns a row's amount, or else the length of its vector.
func (g *Gauge) Read(features *graph.Features, row int) float64 {
	o := &g.origin
	if !g.Amounts || g.isVector() {
		squares := 0.0
		for _, value := range stored(features, row, o.First, o.Width) {
			squares += float64(value) * float64(value)
		}
		return math.Sqrt(squares)
	}
	at := func(feature int) float32 {
		if values := stored(features, row, o.First+feature*o.Step, 1); len(values) > 0 {
			return values[0]
		}
		return 0
	}
	if o.Column.Width == 2 && at(1) == 1 {
		return 0
	}
	return o.Column.Amount(at(0))
}

// stored returns the values that a row holds of a run of features.
func stored(features *graph.Features, row, first, width int) []float32 {
	places, values := features.Row(row)
	if !features.Sparse() {
		return values[first:][:width]
	}
	from, _ := slices.BinarySearch(places, int32(first))
	to, _ := slices.BinarySearch(places, int32(first+width))
	return values[from:to]
}
