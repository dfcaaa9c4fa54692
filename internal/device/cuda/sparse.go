//go:build kerfcuda

package cuda

import (
	"slices"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// sparseInput is sparse features, and the layouts of them that products have needed.
type sparseInput struct {
	features   graph.Features
	layouts    map[cut]*layout
	references int

	// all is the entries, for picking rows on the device.
	all *lists
	blocks
	// picked is the entries of rows that were picked there. Their features then have only a shape.
	picked *layout
}

// cut names the first rows of some features, or their transpose.
type cut struct {
	rows       int
	transposed bool
}

func (d *Device) sparseMatrix(s *sparseInput, dropouts []device.Dropout) *matrix {
	s.references++
	return &matrix{device: d, rows: s.features.Rows, cols: s.features.Cols, references: 1, sparse: s, dropouts: dropouts}
}

func (s *sparseInput) release() {
	s.references--
	if s.references == 0 {
		for _, l := range s.layouts {
			l.release()
		}
		s.blocks.release()
	}
}

// dropSparse returns x under a dropout mask, which products apply.
func (d *Device) dropSparse(x *matrix, dropout device.Dropout) *matrix {
	y := d.sparseMatrix(x.sparse, append(slices.Clip(x.dropouts), dropout))
	y.rows = x.rows
	return y
}

func entriesIn(f *graph.Features, rows int) graph.Adjacency {
	return graph.Adjacency{Offsets: f.Offsets[:rows+1], Sources: f.Columns[:f.Offsets[rows]], Weights: f.Values[:f.Offsets[rows]]}
}

func (d *Device) entriesOf(s *sparseInput) *lists {
	if s.all == nil {
		s.all = d.newLists(&s.blocks, entriesIn(&s.features, s.features.Rows))
	}
	return s.all
}

// pickSparse takes a sample of some rows' entries that leaves none out.
func (d *Device) pickSparse(s *sparseInput, rows *matrix) *matrix {
	targets := size{at: lend(d, []int32{int32(rows.rows)}), bound: rows.rows}
	w := d.count(d.entriesOf(s), d.values(rows), targets, graph.EveryNeighbour)
	if entries, known := rows.entries[s]; known {
		w.edges.value = []int32{int32(entries)}
	} else {
		d.wait()
	}
	w.chosen = d.scratch(w.edges.known())
	d.launch("chooseEdges", grid{rows.rows, w.lanes()}, w.chosen, w.offsets, w.rows, w.all.offsets, null, uint64(0))
	l := d.layOut(w, device.Form{Weights: device.AsGiven}, rows.rows, null, 0, null)
	shape := graph.Features{Rows: rows.rows, Cols: s.features.Cols}
	return d.sparseMatrix(&sparseInput{features: shape, picked: l, layouts: map[cut]*layout{{rows: l.rows}: l}}, nil)
}

func (d *Device) layoutOf(s *sparseInput, c cut) *layout {
	switch {
	case s.layouts[c] != nil:
	case s.picked != nil && c.transposed:
		s.layouts[c] = d.transpose(s.picked, s.features.Cols)
	case s.picked != nil:
		first := layout{rows: c.rows, edges: s.picked.edges, offsets: s.picked.offsets, indices: s.picked.indices, weights: s.picked.weights}
		d.cut(&first, first.edges)
		s.layouts[c] = &first
	case c.transposed:
		s.layouts[c] = d.newLayout(device.Reverse(entriesIn(&s.features, c.rows), s.features.Cols))
	default:
		s.layouts[c] = d.newLayout(entriesIn(&s.features, c.rows), nil)
	}
	return s.layouts[c]
}

// multiplySparse sets out to a cut of x times b. The entries of x are the weighted edges of an aggregation.
func (d *Device) multiplySparse(out cu.DevicePtr, x *matrix, c cut, b cu.DevicePtr, cols int) {
	if picked := x.sparse.picked; picked != nil && c.transposed && c.rows < picked.rows {
		// The host does not know where the first rows' entries end, so the others take part, with zeros in b.
		padded := d.zeros(picked.rows * cols)
		d.copyWithin(padded, b, c.rows*cols)
		b, c.rows = padded, picked.rows
	}
	l := d.layoutOf(x.sparse, c)
	values := l.weights
	for _, dropout := range x.dropouts {
		dropped := d.scratch(l.edges)
		d.launch("dropEntries", byTeam(l.segmentCount), l.segments, dropped, values, l.indices, c.transposed, mask{d.borrow(d.rowBits(dropout, c.rows)), dropout.Probability}.arguments())
		values = dropped
	}
	d.reduce(l, summing("sumWeighted"), rowsAt(out, cols), l.indices, whole(b), values, 1)
}
