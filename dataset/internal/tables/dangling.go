package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// keptUnknown is how many of the unknown ids are examined.
const keptUnknown = 100

// danglingTally counts the edges with an end that is no node.
type danglingTally struct {
	dangling      int
	unknownAt     [2]int   // by end
	firstDangling string   // where and what it is
	unknown       []string // the first few ids, each once
}

func (t *danglingTally) keep(id string) {
	if len(t.unknown) < keptUnknown && !slices.Contains(t.unknown, id) {
		t.unknown = append(t.unknown, strings.Clone(id))
	}
}

func (t *danglingTally) merge(later danglingTally) {
	t.dangling += later.dangling
	t.firstDangling = cmp.Or(t.firstDangling, later.firstDangling)
	for end, count := range later.unknownAt {
		t.unknownAt[end] += count
	}
	for _, id := range later.unknown {
		t.keep(id)
	}
}

// countDangling tallies a row whose nodes, by end, are not both found.
func (e *edgeTable) countDangling(t *danglingTally, b *table.Block, row int, nodes [2]int32) {
	t.dangling++
	for end, column := range e.endColumns() {
		if nodes[end] >= 0 {
			continue
		}
		id := b.Cell(row, column)
		t.unknownAt[end]++
		t.keep(id)
		if t.firstDangling == "" {
			t.firstDangling = fmt.Sprintf("%s: %s %.60q", e.Place(b.Line(row)), endRoles[end], id)
		}
	}
}

var endRoles = [2]string{"source", "target"}

// checkDangling refuses edges to unknown nodes. It offers --drop-dangling, and obeys it, only
// if the edges that it would leave out are not the graph's own under another spelling.
func (e *edgeTable) checkDangling(t danglingTally, rows int, edges arrays.Edges, nodes endIndices, o *Options) error {
	if t.dangling == 0 || o.DropDangling && o.trusted() {
		return nil
	}
	if at := slices.IndexFunc(t.unknown, isRounded); at >= 0 {
		return fault.Inputf("%s: the id %q %s", e.Path, t.unknown[at], roundedCause)
	}
	missing := o.Nodes == "" || table.Missing(t.unknown[0])
	if clause := nodes.lookalikes(t.unknown); clause != "" && o.Nodes != "" {
		return fault.Inputf("%s is not in %s (%d such edges)%s. Spell the ids alike in both tables; if they really are other nodes, "+
			"leave their edges out with --drop-dangling --edges-as-given", t.firstDangling, o.Nodes, t.dangling, clause)
	}
	if alone, shifted := offByOne(t.unknown, edges, nodes); shifted && rows >= enoughRows {
		return fault.Inputf("%s is not in %s (%d such edges), and its node %s has no edge, so one table seems to count from 0 and "+
			"the other from 1. Number them alike; if they are, leave those edges out with --drop-dangling --edges-as-given",
			t.firstDangling, o.Nodes, t.dangling, alone)
	}
	otherKind := ""
	for end, column := range e.endColumns() {
		if o.Bipartite == nil && !o.Predicting && !nodes.twoKinds() && 10*t.unknownAt[1-end] < t.unknownAt[end] && len(t.unknown) > 2 {
			otherKind = fmt.Sprintf("; if %q holds another kind of node, with ids of its own, pass --bipartite", e.Names[column])
		}
	}
	many := 2*t.dangling > rows || e.anonymous() && 10*t.dangling > rows
	switch {
	case t.dangling == rows && !o.Predicting && !missing:
		return fault.Inputf("%s is not in %s, and no edge joins two of its nodes; check --id-column, --source-column and --target-column%s",
			t.firstDangling, o.Nodes, otherKind)
	case t.dangling == rows && !o.Predicting:
		return fault.Inputf("%s stands for a missing value, and no row has both ends; check --source-column and --target-column",
			t.firstDangling)
	case otherKind != "" && !missing && many && areSmallNumbers(t.unknown, len(nodes[sourceEnd].ids)+t.dangling):
		// The rest of that end would be known by chance alone, as item 7 is when there is a user 7.
		return fault.Inputf("%s is not in %s (%d such edges)%s. If both ends are one kind, and the table of nodes leaves "+
			"some out on purpose, pass --bipartite=false --drop-dangling", t.firstDangling, o.Nodes, t.dangling, otherKind)
	case o.DropDangling:
		return nil
	case missing:
		asID := ""
		if t.unknown[0] != "" && o.Nodes == "" {
			asID = ", or --edges-as-given if it is a node's id"
		}
		return fault.Inputf("%s stands for a missing value (%d edges lack a node); pass --drop-dangling to leave them out%s",
			t.firstDangling, t.dangling, asID)
	case otherKind != "" || 2*t.dangling > rows:
		return fault.Inputf("%s is not in %s (%d such edges) of %d; check --id-column, --source-column and --target-column%s. "+
			"Only if the table of nodes leaves those nodes out on purpose, pass --drop-dangling",
			t.firstDangling, o.Nodes, t.dangling, rows, otherKind)
	}
	return fault.Inputf("%s is not in %s (%d such edges); fix them or pass --drop-dangling", t.firstDangling, o.Nodes, t.dangling)
}

// areSmallNumbers reports whether ids could be serial numbers of about count things.
func areSmallNumbers(ids []string, count int) bool {
	return !slices.ContainsFunc(ids, func(id string) bool {
		number, err := strconv.Atoi(id)
		return err != nil || number/1000 > count
	})
}

// offByOne reports whether the edges' ids are the nodes' but for a shift by one, and returns the node that this leaves alone.
func offByOne(unknown []string, edges arrays.Edges, nodes endIndices) (alone string, shifted bool) {
	index := nodes[sourceEnd].idIndex
	count := strconv.Itoa(len(index.ids))
	switch {
	case len(unknown) > 1 || nodes.twoKinds():
		return "", false
	case unknown[0] == count:
		alone = "0"
	case unknown[0] == "0":
		alone = count
	}
	node := index.find(alone)
	return alone, node >= 0 && !slices.Contains(edges.Sources, node) && !slices.Contains(edges.Targets, node)
}

func (t *danglingTally) report(rows int, o *Options) {
	switch {
	case t.dangling == 0:
	case 2*t.dangling > rows:
		o.Warnf("%d of the %d edges name an unknown node and are left out, first at %s", t.dangling, rows, t.firstDangling)
	default:
		o.Notef("  left out %d edges to unknown nodes, first at %s", t.dangling, t.firstDangling)
	}
}
