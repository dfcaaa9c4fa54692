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
	}
}

// dropSparse returns x under a dropout mask, which products apply.
func (d *Device) dropSparse(x *matrix, dropout device.Dropout) *matrix {
	return d.sparseMatrix(x.sparse, append(slices.Clip(x.dropouts), dropout))
}

func (d *Device) layoutOf(s *sparseInput, c cut) *layout {
	if s.layouts[c] == nil {
		f := &s.features
		entries := graph.Adjacency{Offsets: f.Offsets[:c.rows+1], Sources: f.Columns[:f.Offsets[c.rows]], Weights: f.Values[:f.Offsets[c.rows]]}
		if c.transposed {
			s.layouts[c] = d.newLayout(device.Reverse(entries, f.Cols))
		} else {
			s.layouts[c] = d.newLayout(entries, nil)
		}
	}
	return s.layouts[c]
}

// multiplySparse sets out to a cut of x times b. The entries of x are the weighted edges of an aggregation.
func (d *Device) multiplySparse(out cu.DevicePtr, x *matrix, c cut, b cu.DevicePtr, cols int) {
	l := d.layoutOf(x.sparse, c)
	values := l.weights
	for _, dropout := range x.dropouts {
		dropped := d.scratch(l.edges)
		d.launch("dropEntries", byTeam(l.segmentCount), l.segments, dropped, values, l.indices, c.transposed, mask{d.borrow(d.rowBits(dropout, c.rows)), dropout.Probability}.arguments())
		values = dropped
	}
	d.reduce(l, summing("sumWeighted"), rowsAt(out, cols), l.indices, whole(b), values, 1)
}
