package arrays

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// firstReview is how many values a Builder sees before it first reviews its layout.
const firstReview = 1 << 15

// Builder collects dense rows into a matrix that ends up sparse if at
// least half of its values are zero. It follows the density as rows arrive, so
// that neither kind of matrix is held in the other's layout.
type Builder struct {
	Features graph.Features
	rows     int // expected in all
	nonZero  int64
	review   int64 // values seen at the next review; it doubles, to keep the cost linear
}

// NewBuilder expects a matrix of rows by cols.
func NewBuilder(rows, cols int) *Builder {
	return &Builder{Features: graph.Features{Cols: cols, Offsets: []int32{0}}, rows: rows, review: firstReview}
}

// Add appends whole rows, and refuses any value that is not finite.
func (b *Builder) Add(values []float32) error {
	f := &b.Features
	for row := range slices.Chunk(values, max(1, f.Cols)) {
		nonZero, finite := graph.Inspect(row)
		if !finite {
			column := slices.IndexFunc(row, notFinite)
			return fault.Inputf("the value at [%d, %d] is %v; features must be finite in float32", f.Rows, column, row[column])
		}
		if len(f.Values) > MaxValues-len(row) {
			return ErrTooManyValues
		}
		f.AppendDense(row)
		b.nonZero += int64(nonZero)
		if seen := int64(f.Rows) * int64(f.Cols); seen >= b.review {
			b.review = 2 * seen
			if err := b.chooseLayout(); err != nil {
				return err
			}
		}
	}
	return nil
}

// ErrTooManyValues refuses features beyond MaxValues.
var ErrTooManyValues = fault.Inputf("the features hold more values than the limit of %d", MaxValues)

// chooseLayout gives the matrix the layout that suits the rows so far.
func (b *Builder) chooseLayout() error {
	f := &b.Features
	if MostlyZero(b.nonZero, f.Rows, f.Cols) {
		*f = f.ToSparse()
	} else if f.Sparse() {
		rows := max(b.rows, f.Rows)
		if int64(rows)*int64(f.Cols) > MaxValues {
			return ErrTooManyValues
		}
		dense := graph.Features{Cols: f.Cols, Values: pages.Make[float32](rows * f.Cols)[:0]}
		for row := range f.Rows {
			dense.AppendRow(f, row)
		}
		*f = dense
	}
	return nil
}

// Finish returns the matrix.
func (b *Builder) Finish() (graph.Features, error) {
	err := b.chooseLayout()
	return b.Features, err
}

// MostlyZero reports whether a matrix is held sparse: from half zeros on, that takes no more memory.
func MostlyZero(nonZero int64, rows, cols int) bool { return 2*nonZero <= int64(rows)*int64(cols) }

func notFinite(value float32) bool { return value-value != 0 }

// Tidy makes a matrix out of compressed rows as a file gave them: in any
// order, with repeats and stored zeros, and perhaps hardly sparse.
func Tidy(f graph.Features) graph.Features {
	entries := graph.Adjacency{Offsets: f.Offsets}
	entries.Sources, entries.Weights = mergeRows(f.Offsets, f.Columns, f.Values)
	entries.Remove(func(entry int32) bool { return entries.Weights[entry] == 0 })
	f.Columns, f.Values = entries.Sources, entries.Weights
	if !MostlyZero(int64(len(f.Values)), f.Rows, f.Cols) {
		return f.ToDense()
	}
	return f
}

// Transpose swaps rows and columns, and keeps the layout.
func Transpose(f graph.Features) graph.Features {
	out := graph.Features{Rows: f.Cols, Cols: f.Rows, Values: make([]float32, len(f.Values))}
	if !f.Sparse() {
		const tile = 256 // output rows that stay in cache together
		for first := 0; first < f.Cols; first += tile {
			for row := range f.Rows {
				for col := first; col < min(first+tile, f.Cols); col++ {
					out.Values[col*f.Rows+row] = f.Values[row*f.Cols+col]
				}
			}
		}
		return out
	}
	out.Offsets, out.Columns = make([]int32, f.Cols+1), make([]int32, len(f.Values))
	for _, column := range f.Columns {
		out.Offsets[column+1]++
	}
	next := accumulate(out.Offsets)
	for row := range f.Rows {
		columns, values := f.Row(row)
		for i, column := range columns {
			out.Columns[next[column]], out.Values[next[column]] = int32(row), values[i]
			next[column]++
		}
	}
	return out
}

// Compact copies a sparse matrix into whichever layout is smaller.
func Compact(f *graph.Features) graph.Features {
	if MostlyZero(int64(len(f.Values)), f.Rows, f.Cols) {
		return graph.Concat(f)
	}
	return f.ToDense()
}

// Join stacks pieces into the layout that suits them all.
func Join(pieces []*graph.Features) (graph.Features, error) {
	var nonZero int64
	rows, like := 0, graph.Features{Cols: pieces[0].Cols}
	for _, piece := range pieces {
		count, _ := graph.Inspect(piece.Values)
		nonZero, rows = nonZero+int64(count), rows+piece.Rows
	}
	stored := int64(rows) * int64(like.Cols)
	if MostlyZero(nonZero, rows, like.Cols) {
		like.Offsets, stored = []int32{0}, nonZero
	}
	if stored > MaxValues {
		return graph.Features{}, ErrTooManyValues
	}
	return graph.Concat(append([]*graph.Features{&like}, pieces...)...), nil
}
