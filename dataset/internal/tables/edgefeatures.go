package tables

import (
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// mostProducts is the most features that a node gets from its edges' features times its neighbours'.
const mostProducts = 256

// everyColumn is the value of --edge-features for all columns that have no other role.
const everyColumn = "*"

// edgeFeatureReader gives the nodes the features of --edge-features. Its methods may be called on nil, and do nothing.
type edgeFeatureReader struct {
	*tableReader
	table   *edgeTable
	columns []int32
	edges   arrays.Edges
	times   []float64 // from when each edge is known; nil without times of its own
}

// edgeFeatureNames returns the model's, or else those of the flag.
func (o *Options) edgeFeatureNames() (names []string) {
	trained := o.Encoding.OfEdges()
	if trained == nil {
		return o.EdgeFeatures
	}
	for _, c := range trained.Columns {
		names = append(names, c.Name)
	}
	return names
}

// findEdgeFeatures has the table keep their cells. It returns nil if there are none.
func (r *tableReader) findEdgeFeatures(e *edgeTable) (*edgeFeatureReader, error) {
	o, names := r.options, r.options.edgeFeatureNames()
	switch {
	case len(names) == 0:
		return nil, nil
	case o.Predicting && o.Encoding.OfEdges() == nil:
		return nil, fault.Inputf("--edge-features: the model was trained without them; leave the flag out")
	case slices.Equal(names, []string{everyColumn}):
		names = e.unusedNames()
	}
	if len(names) == 0 {
		return nil, fault.Inputf("--edge-features %q: %s has no column without another role; %s", everyColumn, e.Path, describeColumns(e.Table))
	}
	reader := &edgeFeatureReader{tableReader: r, table: e}
	for _, name := range names {
		column, err := findColumn(e.Table, "--edge-features", name)
		switch {
		case err != nil && o.Predicting:
			return nil, fault.Inputf("%s has no column %q, which was one of --edge-features in training; add it, empty where unknown", e.Path, name)
		case err != nil:
			return nil, err
		case column == e.source || column == e.target || e.ends != byUser && table.IsNamed(name, slices.Concat(sourceNames, targetNames)):
			return nil, fault.Inputf("--edge-features %q: that column is an end of the edges; if not, name the ends with "+
				"--source-column and --target-column", name)
		case !slices.Contains(reader.columns, int32(column)):
			reader.columns, e.reserved = append(reader.columns, int32(column)), append(e.reserved, column)
		}
	}
	e.keepRows()
	return reader, nil
}

// keep takes the edges that were read.
func (r *edgeFeatureReader) keep(edges arrays.Edges, times []float64) {
	if r != nil {
		r.edges, r.times = edges, times
	}
}

// add appends the features to the nodes' own.
func (r *edgeFeatureReader) add(ctx context.Context) error {
	if r == nil {
		return nil
	}
	g, o := r.graph, r.options
	fields := graph.Pick(r.table.kept.fields(), r.columns)
	known := columns.Nodes{Labels: make([]int32, len(r.edges.Sources))}
	if o.Encoding == nil {
		known.Stages = r.stages()
		var err error
		if fields, err = r.fit(known, fields); err != nil {
			return err
		}
	}
	e := g.Encoding.Edges
	inputs := make([]columns.Input, len(fields))
	for i, f := range fields {
		inputs[i].Field = f
	}
	values, err := columns.Encode(ctx, e.Own(), o.Encoding != nil, known, inputs, o.Warnf)
	if err != nil {
		return err
	}
	if int64(g.Features.Rows)*int64(e.Width())+int64(len(g.Features.Values)) > arrays.MaxValues {
		return arrays.ErrTooManyValues
	}
	g.Features = graph.Beside(g.Features, r.sumUp(e, &values), g.Features.Sparse() && g.Features.Cols > e.Width())
	return arrays.CheckLimit("features", g.Features.Cols, arrays.MaxFeatures)
}

// stages keeps the edges that training does not see out of the fit. It returns nil without times.
func (r *edgeFeatureReader) stages() []graph.Stage {
	g := r.graph
	if g.Stages == nil {
		return nil
	}
	stages := make([]graph.Stage, len(r.edges.Sources))
	for edge, source := range r.edges.Sources {
		target := r.edges.Targets[edge]
		trains := func(node, other int32) bool { return g.Stages[node] == graph.Training && r.knows(node, edge, other) }
		if !trains(source, target) && !trains(target, source) {
			stages[edge] = graph.Predicting
		}
	}
	return stages
}

// knows reports whether a node may see one of its edges.
func (r *edgeFeatureReader) knows(node int32, edge int, other int32) bool {
	times, made := r.graph.Times, always
	if r.times != nil {
		made = r.times[edge]
	}
	return times == nil || informs(times[other], made, times[node])
}

// fit decides the columns, says so, and returns the fields of those that give features.
func (r *edgeFeatureReader) fit(edges columns.Nodes, fields []*columns.Field) (used []*columns.Field, err error) {
	g, o := r.graph, r.options
	decisions, err := columns.FitAll(edges, fields, false)
	if err != nil {
		return nil, err
	}
	e := &columns.EdgeEncoding{Directed: o.Directed}
	for i, d := range decisions {
		o.Notef("  edge feature %q: %s", fields[i].Name, d.Words)
		if d.Column != nil {
			e.Columns, used = append(e.Columns, *d.Column), append(used, fields[i])
		}
	}
	if used == nil {
		return nil, fault.Inputf("--edge-features: no feature comes of %s, as column %q is %s", r.table.Path, fields[0].Name, decisions[0].Words)
	}
	if e.Own().Width()*g.Features.Cols <= mostProducts {
		e.Crossed = g.Features.Cols
	}
	g.Encoding.Edges = e
	return used, nil
}

// sumUp returns each node's features, from the values of its edges.
func (r *edgeFeatureReader) sumUp(e *columns.EdgeEncoding, values *graph.Features) graph.Features {
	own, width, all := &r.graph.Features, e.Width(), graph.Span(0, values.Rows)
	made := graph.Dense(width, make([]float32, own.Rows*width))
	ends := [2][]int32{r.edges.Targets, r.edges.Sources} // into a node, then out of it
	sides := [2]history.Index{history.NewIndex(ends[0], all), history.NewIndex(ends[1], all)}
	const leastNodes = 1024
	spread.Over(own.Rows, leastNodes, func(first, end int) {
		sums := e.NewSums(own.Cols)
		for node := int32(first); node < int32(end); node++ {
			_, features := made.Row(int(node))
			for side, edges := range sides {
				for _, edge := range edges.Of(node) {
					if other := ends[1-side][edge]; r.knows(node, int(edge), other) {
						sums.Add(values, int(edge), own, int(other))
					}
				}
				if e.Directed || side == 1 {
					sums.Drain(features)
					features = features[e.SideWidth():]
				}
			}
		}
	})
	return made
}

// EncodeEdges returns the features that a new node has from the edges into it. cells has those of each edge.
func EncodeEdges(g *loading.Graph, e *columns.EdgeEncoding, neighbours []int32, cells []map[string]any) ([]float32, error) {
	sums, features := e.NewSums(g.Features.Cols), make([]float32, e.Width())
	for i, neighbour := range neighbours {
		edge, err := e.Own().EncodeNode("", cells[i])
		if err != nil {
			return nil, fault.Inputf("the edge to %.60q: %w", g.ID(int(neighbour)), err)
		}
		sums.Add(&edge, 0, &g.Features, int(neighbour))
	}
	sums.Drain(features)
	return features, nil
}
