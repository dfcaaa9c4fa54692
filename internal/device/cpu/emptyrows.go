package cpu

import "github.com/kerf-gnn/kerf/internal/device/kernel"

// A sum over edges is zero in every row that has none, and passes no gradient from there. Between a database's tables
// that is often most rows, so a product packs the others together and works on them alone.

// busyRows is the rows of a tile that a product works on.
type busyRows struct {
	all    bool
	listed []int32
}

// busyRows returns those among so many from first on. Unless a quarter are empty, packing would not pay.
func (m *matrix) busyRows(t *thread, first, count int) busyRows {
	if m.edgeOffsets == nil {
		return busyRows{all: true}
	}
	listed, offsets := t.ints.take(count)[:0], m.edgeOffsets[first:]
	for row := range int32(count) {
		if offsets[row] < offsets[row+1] {
			listed = append(listed, row)
		}
	}
	return busyRows{all: 4*len(listed) > 3*count, listed: listed}
}

// of returns the busy rows of a tile.
func (b busyRows) of(t *thread, tile kernel.Dense) kernel.Dense {
	if b.all {
		return tile
	}
	packed := t.dense(len(b.listed), tile.Cols)
	for i, row := range b.listed {
		copy(packed.Row(i), tile.Row(int(row)))
	}
	return packed
}

func (b busyRows) none() bool { return !b.all && len(b.listed) == 0 }

// set has compute set the busy rows of dst, and clears the others.
func (b busyRows) set(t *thread, dst kernel.Dense, compute func(packed kernel.Dense)) {
	if b.all {
		compute(dst)
		return
	}
	clear(dst.Data)
	if b.none() {
		return
	}
	packed := t.dense(len(b.listed), dst.Cols)
	compute(packed)
	for i, row := range b.listed {
		copy(dst.Row(int(row)), packed.Row(i))
	}
}
