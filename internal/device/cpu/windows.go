package cpu

import (
	"iter"
	"math"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Under a scratch.Plan a large matrix lies in a file. Tiles read it in order, as they read any other. Edges would
// read it at random, so an op that crosses them sweeps: it holds a block of the result, and adds to it the edges from
// one window of the sources after another. Sources in memory are a single window, and the op waits for a reader as usual.

// window is the sources from first up to end.
type window struct{ first, end int32 }

var allSources = window{0, math.MaxInt32}

// adds reports whether the result already holds the windows before this one.
func (w window) adds() bool { return w.first > 0 }

// windowEdges is those of a tile's edges that start in a window.
type windowEdges struct {
	kernel.Sparse         // without values
	places        []int32 // of each among the tile's; nil if they are all
}

func (w window) of(t *thread, edges kernel.Sparse) windowEdges {
	return w.loopsFirst(t, edges, noLoops)
}

const noLoops = -1

// loopsFirst is of for the tile that starts at row top, where a self loop that leads its row falls to the first window.
// That reads the sources in order too. If the others ascend, a sum then has the same bits in any windows.
func (w window) loopsFirst(t *thread, edges kernel.Sparse, top int) windowEdges {
	if w == allSources {
		return windowEdges{Sparse: edges}
	}
	offsets, indices, places := t.ints.take(edges.Rows()+1), t.ints.take(edges.Entries()+kernel.Slack), t.ints.take(edges.Entries()+1)
	count, span := 0, uint64(w.end-w.first)
	offsets[0] = 0
	for i := range edges.Rows() {
		first := edges.Offsets[i]
		if top != noLoops && first < edges.Offsets[i+1] && int(edges.Indices[first]) == top+i {
			if !w.adds() {
				indices[count], places[count] = edges.Indices[first], first
				count++
			}
			first++
		}
		for e, source := range edges.Indices[first:edges.Offsets[i+1]] {
			// Whether an edge is kept cannot be predicted, so it is counted without a branch.
			indices[count], places[count] = source, first+int32(e)
			count += int((uint64(uint32(source-w.first)) - span) >> 63)
		}
		offsets[i+1] = int32(count)
	}
	return windowEdges{kernel.Sparse{Offsets: offsets, Indices: indices}, places[:count]}
}

// place returns that of an edge among the tile's.
func (e windowEdges) place(edge int) int {
	if e.places == nil {
		return edge
	}
	return int(e.places[edge])
}

// with returns the edges with their share of values, of which each of the tile's edges has one.
func (e windowEdges) with(t *thread, values []float32) kernel.Sparse {
	e.Values = values
	if e.places != nil {
		e.Values = t.floats.take(len(e.places) + kernel.Slack)
		pickStrided(e.Values[:len(e.places)], values, 1, e.places)
	}
	return e.Sparse
}

// fromWindow works on dst, the rows of a result from first on, with the edges that start in a window.
type fromWindow func(t *thread, first int, dst kernel.Dense, w window)

// randomReads is the matrices that an op's edges lead into.
type randomReads struct {
	kernel.Sources
	twice bool // the op reads another matrix of this shape too
}

func (r randomReads) inFile() bool { return scratch.InFile(r.Own.Data) || scratch.InFile(r.Halo.Data) }

func (r randomReads) windows(together int) iter.Seq[window] {
	return func(yield func(window) bool) {
		matrices, offset := []kernel.Dense{r.Own}, 0
		if scratch.InFile(r.Halo.Data) { // otherwise the last window takes it in
			matrices = append(matrices, r.Halo)
		}
		for i, m := range matrices {
			for first, end := range scratch.Windows(m.Data, m.Rows, together) {
				w := window{int32(offset + first), int32(offset + end)}
				if i == len(matrices)-1 && end == m.Rows {
					w.end = allSources.end
				}
				if !yield(w) {
					return
				}
			}
			offset += m.Rows
		}
	}
}

// sweep calls run for every tile of out and every window.
func (d *Device) sweep(out kernel.Dense, reads randomReads, run fromWindow) {
	together := 1
	if scratch.InFile(out.Data) {
		together++
	}
	if reads.twice {
		together++
	}
	for top, bottom := range scratch.Windows(out.Data, out.Rows, together) {
		for w := range reads.windows(together) {
			d.eachTile(bottom-top, func(t *thread, row int) {
				run(t, top+row, out.RowRange(top+row, min(top+row+tileRows, bottom)), w)
			})
		}
	}
}

// acrossEdges returns the matrix that run computes. It takes over the held matrices.
func (d *Device) acrossEdges(rows, cols int, reads randomReads, held []*matrix, run fromWindow) *matrix {
	m := d.newMatrix(rows, cols, op{held: held, run: func(t *thread, first int, dst, _ kernel.Dense) { run(t, first, dst, allSources) }})
	if reads.inFile() {
		m.store()
		d.sweep(m.whole(), reads, run)
		m.complete()
	}
	return m
}

// accumulate lets a kernel that can only set a tile take part in a sweep: merge joins its results for two windows.
func (w window) accumulate(t *thread, dst kernel.Dense, merge func(dst, x, y []float32), set func(tile kernel.Dense)) {
	if !w.adds() {
		set(dst)
		return
	}
	tile := t.dense(dst.Rows, dst.Cols)
	set(tile)
	merge(dst.Data, dst.Data, tile.Data)
}
