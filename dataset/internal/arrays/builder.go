package arrays

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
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
		if err := b.reserve(nonZero); err != nil {
			return err
		}
		f.AppendDense(row)
		if err := b.count(nonZero); err != nil {
			return err
		}
	}
	return nil
}

// AddMatrix appends the rows of a matrix in either layout.
func (b *Builder) AddMatrix(piece *graph.Features) error {
	for row := range piece.Rows {
		_, values := piece.Row(row)
		nonZero, _ := graph.Inspect(values)
		if err := b.reserve(nonZero); err != nil {
			return err
		}
		b.Features.AppendRow(piece, row)
		if err := b.count(nonZero); err != nil {
			return err
		}
	}
	return nil
}

// reserve makes room for a row with so many values that are not zero.
func (b *Builder) reserve(nonZero int) error {
	scratch.Pace(b.Features.Rows)
	return reserve(&b.Features, int64(nonZero), 1)
}

// count notes the row that has just been added, and reviews the layout if that is due.
func (b *Builder) count(nonZero int) error {
	b.nonZero += int64(nonZero)
	seen := int64(b.Features.Rows) * int64(b.Features.Cols)
	if seen < b.review {
		return nil
	}
	b.review = 2 * seen
	return b.chooseLayout()
}

// ErrTooManyValues refuses features beyond MaxValues.
var ErrTooManyValues = fault.Inputf("the features hold more values than the limit of %d", MaxValues)

// reserve makes room in f for so many more rows, with so many values that are not zero.
func reserve(f *graph.Features, nonZero int64, rows int) error {
	more, limit := nonZero, int64(MaxValues)
	if !f.Sparse() {
		more, limit = int64(rows)*int64(f.Cols), MaxDenseValues
	}
	if int64(len(f.Values))+more > limit {
		return fault.Inputf("the features hold more values than the limit of %d", limit)
	}
	return f.Reserve(int(more))
}

// stack copies matrices into one of the layout that suits them, with room for so many rows if it is dense.
func stack(pieces []*graph.Features, sparse bool, nonZero int64, rows int) (graph.Features, error) {
	out := graph.Features{Cols: pieces[0].Cols}
	if sparse {
		out.Offsets = []int32{0}
	}
	if err := reserve(&out, nonZero, rows); err != nil {
		return graph.Features{}, err
	}
	for _, piece := range pieces {
		for row := range piece.Rows {
			out.AppendRow(piece, row)
		}
	}
	return out, nil
}

// chooseLayout gives the matrix the layout that suits the rows so far.
func (b *Builder) chooseLayout() (err error) {
	old := b.Features
	if sparse := MostlyZero(b.nonZero, old.Rows, old.Cols); sparse != old.Sparse() {
		b.Features, err = stack([]*graph.Features{&old}, sparse, b.nonZero, max(b.rows, old.Rows))
		old.Free()
	}
	return err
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
		transposeDense(out.Values, f)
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

func transposeDense(out []float32, f graph.Features) {
	tile := 256 // output rows that stay in cache together
	if scratch.InFile(f.Values) {
		tile = max(tile, int(scratch.Window()/4/int64(f.Rows)))
	}
	for first := 0; first < f.Cols; first += tile {
		for row := range f.Rows {
			_, values := f.Row(row)
			for col := first; col < min(first+tile, f.Cols); col++ {
				out[col*f.Rows+row] = values[col]
			}
		}
	}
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
	rows := 0
	for _, piece := range pieces {
		count, _ := graph.Inspect(piece.Values)
		nonZero, rows = nonZero+int64(count), rows+piece.Rows
	}
	return stack(pieces, MostlyZero(nonZero, rows, pieces[0].Cols), nonZero, rows)
}
