package cpu

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// sparseInput is sparse features, and the two layouts of them that products
// read, each built on first use.
type sparseInput struct {
	features        graph.Features
	byRow, byColumn *blocked
}

// blocked is a sparse matrix cut into blocks of width columns, each with
// indices from 0, so that the dense rows which one block names stay in cache.
type blocked struct {
	width  int
	blocks []kernel.Sparse
}

// layOut cuts the features into blocks, transposed if asked.
func (s *sparseInput) layOut(transposed bool) *blocked {
	const entriesPerRow = 24 // fewer would not pay for loading and storing a row of the result
	f := &s.features
	rows, cols := f.Rows, f.Cols
	if transposed {
		rows, cols = cols, rows
	}
	sparsity := float64(rows) * float64(cols) / float64(max(len(f.Values), 1))
	width := int32(max(min(entriesPerRow*sparsity, float64(cols)), sparseDepth))
	count := max((cols+int(width)-1)/int(width), 1)

	// A counting sort by block, then by row. The sizes are counted two places
	// on, so that filling leaves the offsets behind.
	offsets := make([]int32, count*rows+2)
	indices, values := make([]int32, len(f.Values)), make([]float32, len(f.Values))
	for _, filling := range []bool{false, true} {
		for i := range int32(f.Rows) {
			for e := f.Offsets[i]; e < f.Offsets[i+1]; e++ {
				row, column := i, f.Columns[e]
				if transposed {
					row, column = column, row
				}
				slot := int(column/width)*rows + int(row) + 1
				if !filling {
					offsets[slot+1]++
					continue
				}
				indices[offsets[slot]], values[offsets[slot]] = column%width, f.Values[e]
				offsets[slot]++
			}
		}
		for slot := 1; slot < len(offsets) && !filling; slot++ {
			offsets[slot] += offsets[slot-1]
		}
	}
	b := &blocked{width: int(width)}
	for i := range count {
		b.blocks = append(b.blocks, kernel.Sparse{Offsets: offsets[i*rows:][:rows+1], Indices: indices, Values: values})
	}
	return b
}

func (d *Device) sparseMatrix(s *sparseInput, mask kernel.Mask) *matrix {
	m := d.newMatrix(s.features.Rows, s.features.Cols)
	m.sparse, m.mask = s, mask
	return m
}

// dropSparse returns x under a dropout mask, which products apply as they read.
func (d *Device) dropSparse(x *matrix, dropout device.Dropout) *matrix {
	defer x.Release()
	return d.sparseMatrix(x.sparse, maskOf(dropout, 0, make([]uint32, x.rows)))
}

// surviving returns the entries of block that mask keeps. The block's first
// row and column are given in its own orientation.
func surviving(t *thread, block kernel.Sparse, mask kernel.Mask, firstRow, firstColumn int, transposed bool) kernel.Sparse {
	if mask.Threshold == 0 {
		return block
	}
	kept, count := t.sparse(block.Rows(), block.Entries()), int32(0)
	kept.Offsets[0] = 0
	for i := range block.Rows() {
		first, end := block.Offsets[i], block.Offsets[i+1]
		values := block.Values[first:end]
		for e, index := range block.Indices[first:end] {
			node, feature := firstRow+i, firstColumn+int(index)
			if transposed {
				node, feature = feature, node
			}
			kept.Indices[count], kept.Values[count] = index, values[e]*mask.Scale
			count += int32(keyed.Kept(keyed.At(mask.RowBits[node], int32(feature)), mask.Threshold))
		}
		kept.Offsets[i+1] = count
	}
	return kept
}

func (d *Device) sparseLinear(x *matrix, rows int, w kernel.Dense) *matrix {
	if x.sparse.byRow == nil {
		x.sparse.byRow = x.sparse.layOut(false)
	}
	layout := x.sparse.byRow
	panels, room := d.packed(d.kernels.PackForSparse, w)
	return d.newMatrix(rows, w.Cols, op{held: []*matrix{x, room}, run: func(t *thread, first int, dst, _ kernel.Dense) {
		mark := t.mark()
		for i, block := range layout.blocks {
			entries := surviving(t, block.RowRange(first, first+dst.Rows), x.mask, first, i*layout.width, false)
			d.kernels.MultiplySparse(dst, entries, panels, i*layout.width, i > 0)
			t.rewind(mark)
		}
	}})
}

// sparseLinearGrad sets dw = xᵀ·g. Each thread takes a range of the features.
func (d *Device) sparseLinearGrad(x, g *matrix, dw kernel.Dense) {
	defer x.Release()
	defer g.Release()
	if x.sparse.byColumn == nil {
		x.sparse.byColumn = x.sparse.layOut(true)
	}
	layout, whole := x.sparse.byColumn, d.materialised(g).whole()
	d.eachThread(len(d.threads), func(t *thread, threads int) {
		from, to := dw.Rows*t.index/threads, dw.Rows*(t.index+1)/threads
		for i, block := range layout.blocks {
			scratch.Visit()
			// x may have more rows than g; those count as zeros.
			first, end := i*layout.width, min((i+1)*layout.width, x.rows)
			tile := whole.RowRange(min(first, g.rows), min(end, g.rows))
			if tile.Rows < end-first {
				padded := t.dense(end-first, g.cols)
				clear(padded.Data[copy(padded.Data, tile.Data):])
				tile = padded
			}
			entries := surviving(t, block.RowRange(from, to), x.mask, from, first, true)
			d.kernels.MultiplySparse(dw.RowRange(from, to), entries, d.kernels.PackForSparse(t.packRoom(tile), tile), 0, i > 0)
			t.rewind(scratchMark{})
		}
	})
}
