package columns

import (
	"cmp"
	"math"

	"github.com/kerf-gnn/kerf/dataset/internal/history"
)

// Origin is a run of a node's features that come from one thing which the user can name.
type Origin struct {
	// Name is a column's, or says what Kerf made. Several origins may share it.
	Name string
	// Place is empty, or reads on from a column's name: " of the edges".
	Place              string
	Type, First, Width int
	// Column is set where the features encode a cell. Its i-th is First + i·Step.
	Column *Column
	Step   int
}

// The names of what Kerf makes.
const (
	clockName    = "(time of day and week)"
	positionName = "(position in the graph)"
	degreeName   = "(number of neighbours)"
)

// origins lays them one after another, within a type of node.
type origins struct {
	list           []Origin
	nodeType, next int
}

func (o *origins) add(origin Origin) {
	origin.Type, origin.First = o.nodeType, o.next
	o.next += origin.Width
	if origin.Width > 0 {
		o.list = append(o.list, origin)
	}
}

func (o *origins) addMade(name string, width int) { o.add(Origin{Name: name, Width: width}) }

func (o *origins) addColumns(prefix string, columns []Column) {
	for i, c := range columns {
		o.add(Origin{Name: prefix + c.Name, Width: c.Width, Column: &columns[i], Step: 1})
	}
}

// Origins accounts for the features, of which an example has so many. Without an encoding they are a matrix.
func (e *Encoding) Origins(features int) []Origin {
	o := &origins{}
	if e == nil {
		o.addColumns("", []Column{{Name: MatrixName, Kind: KindMatrix, Width: features}})
		return o.list
	}
	o.addColumns("", e.Columns)
	if e.Edges != nil {
		o.addEdges(e.Edges)
	}
	if e.Rows != nil {
		o.addRows(e.Rows)
	}
	if e.Database != nil {
		o.addTables(e.Database)
	}
	if e.Graph != nil {
		o.nodeType, o.next = 0, e.Width()
		o.addMade(positionName, e.Graph.Spectral.Width)
		o.addMade(degreeName, len(e.Graph.Degrees))
		o.addMade(positionName, features-o.next)
	}
	return o.list
}

func (o *origins) addEdges(e *EdgeEncoding) {
	step := edgeStatistics + e.Crossed
	for _, place := range []string{" of the edges", " of the outgoing edges"}[:e.Width()/e.SideWidth()] {
		o.addMade(degreeName, 1)
		for i, c := range e.Columns {
			o.add(Origin{Name: c.Name, Place: place, Width: c.Width * step, Column: &e.Columns[i], Step: step})
		}
	}
}

func (o *origins) addRows(r *RowEncoding) {
	if r.Clock {
		o.addMade(clockName, history.ClockWidth)
	}
	source, target := cmp.Or(r.Ends.SourceColumn, "source"), cmp.Or(r.Ends.TargetColumn, "target")
	for end, name := range []string{source, target} {
		if r.Described(end) {
			o.addColumns(name+".", r.Ends.Columns)
		}
	}
	whose := []string{"the " + source, "the " + target, "the pair", "the " + source + " as " + target, "the " + target + " as " + source, "the reversed pair"}
	for _, owner := range whose[:r.Histories()] {
		o.addMade("(other rows of "+owner+")", r.History.Width())
		if r.Labels != nil {
			o.addMade("(earlier labels of "+owner+")", r.Labels.Width())
		}
	}
}

// Amount undoes the encoding of a number or a date, from its first feature. It returns 0 for a missing one.
func (c *Column) Amount(feature float32) float64 {
	deviation := cmp.Or(c.Deviation, 1)
	value := float64(feature)*deviation + c.Mean
	const rounding = 2e-7 // of a float32
	if feature == 0 && c.Deviation != 0 || math.Abs(value) <= rounding*math.Abs(c.Mean) {
		return 0
	}
	if c.Log {
		return math.Copysign(math.Expm1(min(math.Abs(value), math.Log(math.MaxFloat32))), value)
	}
	return value
}
