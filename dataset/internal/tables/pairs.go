package tables

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Where the edges are pairs to rank, the split and the time are columns of theirs, and the nodes have neither.

// pairFlags holds what the flags say of those columns, and of the pairs' direction.
type pairFlags struct {
	split, time string
	directed    bool
}

// AdoptPairs takes the flags for the split, the time and the direction away from the graph, if the edges are pairs to rank.
func (o *Options) AdoptPairs() {
	if o.Edges == "" || !o.Pairs && o.Encoding.OfPairs() == nil {
		return
	}
	o.pairs = &pairFlags{o.SplitColumn, cmp.Or(o.TimeColumn, o.EdgeTimeColumn), o.Directed}
	if o.Encoding != nil {
		o.pairs.directed = o.Encoding.HasTwins()
	}
	o.SplitColumn, o.TimeColumn, o.EdgeTimeColumn, o.Directed = "", "", "", false
}

// readPairs reads the tables.
func (r *tableReader) readPairs(ctx context.Context) error {
	g, o := r.graph, r.options
	second, err := readSecondTable(ctx, o)
	if err != nil {
		return err
	}
	if err := r.readNodes(ctx); err != nil {
		return err
	}
	if err := o.joinRows(r.index); err != nil {
		return err
	}
	edges, err := openEdges(o, r.index, cmp.Or(o.pairs.split, splitNames[0]), o.pairs.time)
	if err != nil {
		return err
	}
	defer edges.Close()
	edges.putPeopleFirst(o)
	if o.Bipartite == nil && !o.Predicting && edges.namesThingsAtOneEnd() {
		o.Bipartite = new(true)
	}
	if r.nodes, err = numberNodes(ctx, edges, nodeList{r.index, r.roles.id.NameOrEmpty()}, o); err != nil {
		return err
	}
	r.nodes.sortUnlisted(r.index)
	if second != nil {
		r.addTable(second)
	}
	ends, twins := r.nodes.ends, o.pairs.directed && r.nodes.kinds == nil
	if twins {
		r.nodes.twin(edges, r.index != nil)
	} else if r.nodes.kinds == nil && !o.Predicting {
		o.Notef("%s: a pair counts for both its nodes; --directed keeps its direction, as follows need", edges.Path)
	}
	r.adoptNodes()
	edges.record(g.Encoding, o)
	if err := r.readRest(ctx); err != nil {
		return err
	}
	if len(edges.Names) > len(edges.endColumns()) {
		edges.keepRows()
	}
	list, tally, err := edges.read(ctx, ends, o)
	if err != nil {
		return err
	}
	if twins {
		r.nodes.leadToTwins(list)
	}
	if list, err = r.splitPairs(edges, list); err != nil {
		return err
	}
	if err := g.Connect(len(g.IDs), list); err != nil {
		return err
	}
	return r.concludeEdges(edges, tally)
}

// sortUnlisted numbers the nodes that only the edges name in the order of their ids. In the order of
// appearance, the test pairs would decide which random numbers a node gets in training.
func (n *numbering) sortUnlisted(listed *idIndex) {
	sorted := func(index *idIndex) *idIndex {
		return indexOf(slices.SortedFunc(slices.Values(index.ids), func(a, b string) int {
			return cmp.Or(len(a)-len(b), strings.Compare(a, b))
		}))
	}
	if n.kinds == nil && listed == nil {
		*n = oneKind(sorted(n.ends[sourceEnd].idIndex))
	}
	for end, kind := range n.kinds {
		if !kind.Listed {
			n.ends[end].idIndex = sorted(n.ends[end].idIndex)
		}
	}
}

// splitPairs gives the graph the rows of its edges, and returns them. A trained model gets none of the test.
func (r *tableReader) splitPairs(e *edgeTable, list arrays.Edges) (arrays.Edges, error) {
	g, o := r.graph, r.options
	var fields []*columns.Field
	if e.kept != nil {
		fields, e.kept = e.kept.fields(), nil
	}
	pairs := &graph.Pairs{Sources: list.Sources, Targets: list.Targets, Weights: list.Weights}
	split, err := e.findSplitField(fields, o)
	if err != nil {
		return list, err
	}
	if split != nil {
		e.reserved = append(e.reserved, split.Column)
		if pairs.Splits, err = readPairSplits(split); err != nil {
			return list, err
		}
	}
	if !o.Pairs {
		return withoutTest(list, pairs.Splits, split, o), nil
	}
	g.Pairs, g.Encoding.Pairs = pairs, &columns.PairColumns{Split: split.NameOrEmpty()}
	if split != nil {
		o.Notef("%s: column %q splits the pairs", e.Path, split.Name)
	}
	time, err := e.findTimeField(fields, split != nil, o)
	if err != nil || time == nil {
		return list, err
	}
	e.reserved = append(e.reserved, time.Column)
	o.Notef("%s: the latest pairs by column %q are held out; --time-column %s draws them at random", e.Path, time.Name, noColumn)
	pairs.Times, err = readPairTimes(time)
	return list, err
}

// findSplitField follows the flag, then the model, then the usual name, and last the cells. It may find none.
func (e *edgeTable) findSplitField(fields []*columns.Field, o *Options) (*columns.Field, error) {
	column, trained := e.Find(splitNames...), o.Encoding.OfPairs()
	switch {
	case o.pairs.split != "":
		var err error
		if column, err = findColumn(e.Table, "--split-column", o.pairs.split); err != nil && !o.Predicting {
			return nil, err
		}
	case trained != nil:
		column = e.Find(trained.Split)
	case column < 0:
		column = slices.IndexFunc(fields, func(f *columns.Field) bool {
			return !e.used(f.Column) && len(f.Rows) > 0 && !isPlainNumber(f.Cell(0)) && columns.IsSplitColumn(f.Cells(nil))
		})
	}
	if column < 0 {
		return nil, nil
	}
	return e.spareField(fields, column, "--split-column")
}

// spareField refuses a column that is an end or the weight.
func (e *edgeTable) spareField(fields []*columns.Field, column int, flag string) (*columns.Field, error) {
	if column == e.source || column == e.target || column == e.weight {
		return nil, fault.Inputf("%s %q: that column has a role already", flag, e.Names[column])
	}
	return fields[column], nil
}

func readPairSplits(f *columns.Field) ([]graph.Split, error) {
	splits := make([]graph.Split, len(f.Rows))
	for row := range splits {
		var ok bool
		if splits[row], ok = columns.ParseSplit(f.Cell(row)); !ok {
			return nil, f.Errorf(row, "is none of train, val and test; fix it, or rename the column if it is no split")
		}
	}
	return splits, nil
}

// withoutTest leaves a model the pairs that its run's recommendations came from.
func withoutTest(list arrays.Edges, splits []graph.Split, f *columns.Field, o *Options) (kept arrays.Edges) {
	if !slices.Contains(splits, graph.Test) {
		return list
	}
	for edge, source := range list.Sources {
		if splits[edge] != graph.Test {
			carry(&kept, &list, edge, source, list.Targets[edge])
		}
	}
	o.Notef("%s: left out the %d pairs that column %q keeps for the test; without that column all are used",
		f.Sheet.Path, len(list.Sources)-len(kept.Sources), f.Name)
	return kept
}

// momentWords name when something happened. A year or an hour may be the item's, or go round.
var momentWords = strings.Fields("time timestamp stamp ts tstamp date datetime at unixtime created createdat")

// findTimeField follows the flag or else, unless the table has a split, takes the one column that is plainly a time.
func (e *edgeTable) findTimeField(fields []*columns.Field, split bool, o *Options) (*columns.Field, error) {
	const ratingsTime = 3 // after the user, the item and the rating
	switch name := o.pairs.time; {
	case name == noColumn, name == "" && split:
		return nil, nil
	case name != "":
		column, err := findColumn(e.Table, "--time-column", name)
		if err != nil {
			return nil, err
		}
		return e.spareField(fields, column, "--time-column")
	case e.likeRatings:
		return fields[ratingsTime], nil
	}
	candidates := slices.DeleteFunc(slices.Clone(fields), func(f *columns.Field) bool {
		if e.used(f.Column) {
			return true
		}
		evidence := new(timeline).weigh(f.Name, columns.SamplePresent(f.Cells(nil)), e.Notation)
		return evidence != writtenAsDates && (evidence != namedAsTimes || !hasWord(f.Name, momentWords))
	})
	if len(candidates) > 1 {
		return nil, fault.Inputf("%s: which column holds the times by which the pairs are split? Name it with --time-column, or pass "+
			"--time-column %s for a random split; the candidates are %s", e.Path, noColumn, table.ListNames(columns.NamesOf(candidates)))
	}
	return cmp.Or(candidates...), nil
}

func readPairTimes(f *columns.Field) ([]float64, error) {
	const wayOut = "fix it, or pass --time-column " + noColumn + " to split the pairs at random"
	cells, kind := f.Cells(nil), columns.KindNumber
	if columns.Most(columns.SamplePresent(cells), table.IsDate) {
		kind = columns.KindDate
	}
	reader, times := newTimeReader(kind, f.Sheet.Notation, cells, ""), make([]float64, len(cells))
	for row, cell := range cells {
		at, err := reader.read(cell)
		switch {
		case err != nil:
			return nil, f.Errorf(row, "is not a %s, as most of the times are; %s", kind, wayOut)
		case math.IsNaN(at.time):
			return nil, f.Errorf(row, "is a missing time; %s", wayOut)
		}
		times[row] = at.time
	}
	return times, nil
}
