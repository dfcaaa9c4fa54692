package cpu

import "github.com/kerf-gnn/kerf/internal/device/kernel"

// A matrix without memory is computed again by each pass that reads it. One pass can have several readers, such as the
// gradients of a convolution, of its skip and of the activation. They share the tile, and what products make of it.

type sharedTile struct {
	of     *matrix
	values kernel.Dense
	lists  [orientations]kernel.Sparse // each made on first use
}

// orientation says how the non-zeros of a tile are listed.
type orientation int

const (
	byRow orientation = iota
	byColumn
	orientations
)

// share returns the tile of m that starts at row first, which only its first reader computes.
func (t *thread) share(m *matrix, first int) kernel.Dense {
	for _, shared := range t.shared {
		if shared.of == m {
			return shared.values
		}
	}
	tile := t.lasting.dense(min(tileRows, m.rows-first), m.cols)
	m.compute(t, 0, first, tile)
	t.shared = append(t.shared, sharedTile{of: m, values: tile})
	return tile
}

// moveOn frees all that the thread holds for its present rows.
func (t *thread) moveOn() {
	clear(t.shared)
	t.shared = t.shared[:0]
	t.lasting.rewind(scratchMark{})
	t.rewind(scratchMark{})
}

// nonzeros lists those of a tile. The list may be shared, so it must not be written.
func (d *Device) nonzeros(t *thread, tile kernel.Dense, by orientation) kernel.Sparse {
	list := func(room *stacks) kernel.Sparse {
		if by == byRow {
			return d.compress(room, tile)
		}
		columns := t.dense(tile.Cols, tile.Rows)
		d.kernels.Transpose(columns, tile)
		return d.compress(room, columns)
	}
	for i := range t.shared {
		shared := &t.shared[i]
		if len(tile.Data) == len(shared.values.Data) && &tile.Data[0] == &shared.values.Data[0] {
			if shared.lists[by].Offsets == nil {
				shared.lists[by] = list(&t.lasting)
			}
			return shared.lists[by]
		}
	}
	return list(&t.stacks)
}

func (d *Device) compress(room *stacks, tile kernel.Dense) kernel.Sparse {
	return d.kernels.Compress(room.sparse(tile.Rows, tile.Rows*tile.Cols), tile)
}
