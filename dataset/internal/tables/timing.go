package tables

import (
	"math"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// always is the time of what has none: it informs everything, and nothing with a time informs it.
var always = math.Inf(-1)

// informs is the rule of a Timing. An edge whose time is missing, NaN, informs nothing.
func informs(source, edge, target float64) bool { return source <= target && edge <= target }

// Link says which ways messages go between a new node and one of its neighbours.
type Link struct{ ToNew, FromNew bool }

// LinkNew applies the rule to a new node beside those that have the given times.
func LinkNew(t *columns.Timing, times []float64, values map[string]any, neighbours []int32, edgeTimes []string) ([]Link, error) {
	if edgeTimes != nil && len(edgeTimes) != len(neighbours) {
		return nil, fault.Inputf("the node has %d neighbours and %d times for their edges", len(neighbours), len(edgeTimes))
	}
	span := spanOf(times)
	own, err := readOwnTime(t, span, values)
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
			made, err := readGivenTime(t.Kind, span, "an edge's time", t.Edges, strings.TrimSpace(edgeTimes[i]))
			if err != nil {
				return nil, err
			}
			if made.midnight && t.Edges.ByDay {
				made.grain = max(made.grain, day)
			}
			edge = made.knownAt(nodeGrain(t, own))
		}
		other := times[neighbour]
		links[i] = Link{ToNew: informs(other, edge, own.time), FromNew: !t.Directed && informs(own.time, edge, other)}
	}
	return links, nil
}

func nodeGrain(t *columns.Timing, node moment) grain {
	if node.midnight && t.Nodes.ByDay {
		return max(node.grain, day)
	}
	return node.grain
}

// readOwnTime returns the time among the values of a new node or row. span is that of the known ones.
func readOwnTime(t *columns.Timing, span timeSpan, values map[string]any) (moment, error) {
	cell, found := columns.FindCell(values, t.Nodes.Name)
	if !found {
		return moment{}, fault.Inputf("there is no column %q, so what the answer may rest on is unknown; "+
			"give the time, or null for the present", t.Nodes.Name)
	}
	return readGivenTime(t.Kind, span, t.Nodes.Name, t.Nodes, cell)
}

func readGivenTime(kind columns.Kind, span timeSpan, name string, column columns.TimeColumn, cell string) (moment, error) {
	at, err := newTimeReader(kind, table.Notation{}, []string{cell}, column.DateOrder).read(cell)
	if err == nil && kind == columns.KindNumber {
		err = span.checkUnit(at.time)
	}
	if err != nil {
		return at, fault.Inputf("%s: %.60q %w", name, cell, err)
	}
	return at, nil
}
