package partition

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// severalTypes, in place of the features' width, says that the graph is typed. The edges' relations follow, and each
// type after the first with its number of rows. The first is often the largest, and a reader may stop before it.
const severalTypes = -3

// rowsByType divides ascending nodes among a graph's matrices of features, and returns their rows there.
func rowsByType(data *dataset.Graph, nodes []int32) [][]int32 {
	if !data.Schema.Typed() {
		return [][]int32{nodes}
	}
	return data.Sets.Within(nodes, data.Sets.Group(nodes))
}

// examplesAmong returns the first of some ascending nodes, which have a row in the graph's Features.
func examplesAmong(nodes []int32, features *dataset.Features) []int32 {
	count, _ := slices.BinarySearch(nodes, int32(features.Rows))
	return nodes[:count]
}

func (p *Part) featuresByType() []dataset.Features {
	return append([]dataset.Features{p.Features}, p.OtherFeatures...)
}

// writeTypes writes all that a typed graph's part has beyond a plain one's.
func (p *Part) writeTypes(w *archiveWriter, data *dataset.Graph) {
	w.number(severalTypes)
	writeArray(w, p.Adjacency.Relations)
	w.number(len(data.OtherFeatures))
	for i, rows := range rowsByType(data, p.Nodes)[1:] {
		w.number(len(rows))
		writeRows(w, &data.OtherFeatures[i], rows)
	}
}

// readTypes undoes writeTypes, after its mark. It leaves the first type's number of rows in Features,
// and has read fill in each of the OtherFeatures, of which only the rows are known.
func (p *Part) readTypes(r *archiveReader, read func(nodeType int, f *dataset.Features, width int) error) error {
	p.Adjacency.Relations = readArray[uint16](r)
	others := r.number()
	if err := firstFlaw([]check{
		{"relations", len(p.Adjacency.Relations) == len(p.Adjacency.Sources)}, {"types of node", others >= 0 && others < graph.MaxTypes},
	}); err != nil {
		return err
	}
	p.OtherFeatures = make([]dataset.Features, others)
	for i := range p.OtherFeatures {
		f := &p.OtherFeatures[i]
		f.Rows = r.number()
		if err := firstFlaw([]check{{"types of node", f.Rows >= 0 && f.Rows <= p.Features.Rows}}); err != nil {
			return err
		}
		p.Features.Rows -= f.Rows
		if err := read(i+1, f, r.number()); err != nil {
			return err
		}
	}
	return nil
}

// typesFit reports whether a typed graph's schema, sets and counts agree.
func (m *Manifest) typesFit() bool {
	schema, counts := m.Graph.Schema, m.Graph.Counts
	types := len(schema.Types)
	return schema.Check() == nil && len(counts.Edges) == len(schema.Relations) && (types == 0 || len(m.Sets) == types) &&
		len(counts.Nodes) == types && len(counts.Values) == types && len(counts.Sparse) == types
}
