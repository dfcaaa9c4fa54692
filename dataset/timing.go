package dataset

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Timing says how tables with times became a graph. It is stored with the model, so that new tables become one
// in the same way.
//
// Time is in the graph itself: a message goes from u to v only if neither u nor the edge is later than v. Times
// never fall along a path, so nothing later than v reaches it at any depth, and its degree is as of its time.
type Timing struct {
	Kind  Kind       `json:"kind"` // KindNumber or KindDate
	Nodes TimeColumn `json:"nodes"`
	Edges TimeColumn `json:"edges,omitzero"` // without a name, an edge is as old as its nodes
	// Timeless are the columns of the edges that training did not take for times.
	Timeless []string `json:"timeless,omitempty"`
	// Directed says that an edge informs only its target. Otherwise it may inform either end.
	Directed bool `json:"directed,omitempty"`
}

// TimeColumn describes a column of times.
type TimeColumn struct {
	Name      string `json:"name"`
	DateOrder string `json:"date_order,omitempty"`
	// ByDay says that every time was a midnight, and so names a day rather than a moment.
	ByDay bool `json:"by_day,omitempty"`
}

// always is the time of what has none: it informs everything, and nothing with a time informs it.
var always = math.Inf(-1)

// informs is the rule of a Timing. An edge whose time is missing, NaN, informs nothing.
func informs(source, edge, target float64) bool { return source <= target && edge <= target }

// Timing returns nil unless the model was trained with times. It may be called on nil.
func (e *Encoding) Timing() *Timing {
	if e == nil {
		return nil
	}
	return e.Time
}

// Link says which ways messages go between a new node and one of its neighbours.
type Link struct{ ToNew, FromNew bool }

// LinkNew applies the rule to a node that g does not have. columns are its cells, as for EncodeNode, and a missing
// time is the present. edgeTimes has a cell for each neighbour, or is nil if every edge is known by the node's time.
func (t *Timing) LinkNew(g *Graph, columns map[string]any, neighbours []int32, edgeTimes []string) ([]Link, error) {
	if edgeTimes != nil && len(edgeTimes) != len(neighbours) {
		return nil, fault.Inputf("the node has %d neighbours and %d times for their edges", len(neighbours), len(edgeTimes))
	}
	cell, found := findCell(columns, t.Nodes.Name)
	if !found {
		return nil, fault.Inputf("the node has no column %q, so what it may see is unknown; "+
			"give its time, or null for the present", t.Nodes.Name)
	}
	span := spanOf(g.Times)
	read := func(name string, column TimeColumn, cell string) (moment, error) {
		reader := newTimeReader(t.Kind, table.Notation{}, []string{cell}, column.DateOrder)
		at, err := reader.read(cell)
		if err == nil && t.Kind == KindNumber {
			err = span.checkUnit(at.time)
		}
		if err != nil {
			return at, fault.Inputf("%s: %.60q %w", name, cell, err)
		}
		return at, nil
	}
	own, err := read(t.Nodes.Name, t.Nodes, cell)
	if err != nil {
		return nil, err
	}
	if math.IsNaN(own.time) {
		own.time = math.Inf(1)
	}
	links := make([]Link, len(neighbours))
	for i, neighbour := range neighbours {
		edge := always
		if edgeTimes != nil {
			made, err := read("an edge's time", t.Edges, strings.TrimSpace(edgeTimes[i]))
			if err != nil {
				return nil, err
			}
			if made.midnight && t.Edges.ByDay {
				made.grain = max(made.grain, day)
			}
			edge = made.knownAt(t.nodeGrain(own))
		}
		other := g.Times[neighbour]
		links[i] = Link{ToNew: informs(other, edge, own.time), FromNew: !t.Directed && informs(own.time, edge, other)}
	}
	return links, nil
}

func (t *Timing) nodeGrain(node moment) grain {
	if node.midnight && t.Nodes.ByDay {
		return max(node.grain, day)
	}
	return node.grain
}

func findCell(columns map[string]any, name string) (cell string, found bool) {
	given := &table.Table{Names: slices.Sorted(maps.Keys(columns))}
	at := given.Find(name)
	if at < 0 {
		return "", false
	}
	return cellOf(columns[given.Names[at]]), true
}
