package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// trial draws the same inputs for every set, and collects what the set wrote.
type trial struct {
	*Set
	*rand.Rand
	buffers [][]float32
}

// floats returns n values at an odd offset between guards. All buffers are
// compared whole, so a write outside a result fails the test.
func (t *trial) floats(n int) []float32 {
	buffer := make([]float32, n+41)
	for i := range buffer {
		buffer[i] = float32(t.NormFloat64())
	}
	t.buffers = append(t.buffers, buffer)
	return buffer[19:][:n:n]
}

func (t *trial) size() int                  { return 1 + t.IntN([]int{8, 70, 300}[t.IntN(3)]) }
func (t *trial) dense(rows, cols int) Dense { return NewDense(t.floats(rows*cols), rows, cols) }

func (t *trial) strided(rows, cols int) Dense {
	return t.dense(rows, cols+t.IntN(5)).Columns(0, cols)
}

func (t *trial) sparse(rows, cols int) Sparse {
	s := Sparse{Offsets: []int32{2}, Indices: []int32{0, 0}}
	for range rows {
		for range t.IntN(3) * t.IntN(20) {
			s.Indices = append(s.Indices, t.Int32N(int32(cols)))
		}
		s.Offsets = append(s.Offsets, int32(len(s.Indices)))
	}
	s.Values = t.floats(len(s.Indices))
	return s
}

func (t *trial) sources(cols int) Sources {
	return Sources{t.dense(t.IntN(9), cols+3), t.dense(1+t.IntN(9), cols+3)}.Columns(1, 1+cols)
}

func (t *trial) keep(values ...float64) {
	for _, value := range values {
		t.buffers = append(t.buffers, []float32{float32(value)})
	}
}

func room(b Dense) []float32 { return make([]float32, PackedLen(b.Rows, b.Cols)) }

var trials = map[string]func(t *trial, rows, cols int){
	"Multiply": func(t *trial, rows, cols int) {
		b := t.strided(t.size(), cols)
		t.Multiply(t.strided(rows, cols), t.strided(rows, b.Rows), t.PackForDense(room(b), b), t.IntN(2) == 0)
	},
	"MultiplyTransposed": func(t *trial, rows, cols int) {
		b := t.strided(t.size(), cols)
		t.MultiplyTransposed(t.strided(rows, cols), t.strided(b.Rows, rows), t.PackForDense(room(b), b), t.IntN(2) == 0)
	},
	"MultiplySparse": func(t *trial, rows, cols int) {
		b := t.strided(3+t.size(), cols)
		t.MultiplySparse(t.strided(rows, cols), t.sparse(rows, b.Rows-3), t.PackForSparse(room(b), b), 3, t.IntN(2) == 0)
	},
	"DotsSparse": func(t *trial, rows, cols int) {
		b := t.strided(3+t.size(), cols)
		t.DotsSparse(t.sparse(rows, b.Rows), t.strided(rows, cols), t.PackForDots(room(b), b))
	},
	"Gather": func(t *trial, rows, cols int) {
		s := t.sources(cols)
		t.Gather(t.strided(rows, cols), t.sparse(rows, s.Own.Rows+s.Halo.Rows), s, t.IntN(2) == 0)
	},
	"Dots": func(t *trial, rows, cols int) {
		s := t.sources(cols)
		t.Dots(t.sparse(rows, s.Own.Rows+s.Halo.Rows), t.strided(rows, cols), s)
	},
	"Pool": func(t *trial, rows, cols int) {
		s, paying, peaks := t.sources(cols), t.dense(5, cols), t.dense(rows, cols)
		for _, buffer := range t.buffers { // few values, so that many match
			for i, value := range buffer {
				buffer[i] = float32(math.Round(float64(value)))
			}
		}
		edges, ties := t.sparse(rows, s.Own.Rows+s.Halo.Rows), t.dense(rows, cols)
		t.PayMatches(peaks, t.sparse(rows, paying.Rows), paying, t.dense(5, cols))
		t.Maxima(ties, edges, s)
		t.buffers = append(t.buffers, slices.Clone(ties.Data))
		t.CountMatches(ties, edges, s)
	},
	"Compress": func(t *trial, rows, cols int) {
		src := t.strided(rows, cols)
		for i := range src.Data {
			src.Data[i] *= float32(t.IntN(2))
		}
		size := rows*cols + Slack
		s := t.Compress(Sparse{make([]int32, rows+1), make([]int32, size), make([]float32, size)}, src)
		t.buffers = append(t.buffers, s.Values[:s.Entries()])
		for _, index := range slices.Concat(s.Offsets, s.Indices[:s.Entries()]) {
			t.keep(float64(index % 997))
		}
	},
	"Masked": func(t *trial, _, cols int) {
		row, mask, values := t.floats(cols), make([]uint8, (cols+7)/8), make([]float32, cols+Slack)
		for i := range row {
			row[i] *= float32(t.IntN(2))
		}
		t.MarkNonzeros(mask, row)
		count := t.Compact(values, mask, t.floats(cols))
		t.buffers = append(t.buffers, values[:count])
		t.keep(float64(t.Expand(values, mask, t.floats(cols))))
	},
	"Transpose": func(t *trial, rows, cols int) { t.Transpose(t.strided(cols, rows), t.strided(rows, cols)) },
	"Flat": func(t *trial, _, n int) {
		t.Add(t.floats(n), t.floats(n), t.floats(n))
		t.Divide(t.floats(n), t.floats(n), t.floats(n))
		p, peak := t.floats(n), t.floats(n)
		t.Maximum(peak, peak, p)
	},
	"Adam": func(t *trial, _, n int) {
		squares := t.floats(n)
		for i, value := range squares {
			squares[i] = value * value
		}
		t.Adam(t.floats(n), t.floats(n), t.floats(n), squares, AdamStep{Decay: 0.1, Beta1: 0.9, Beta2: 0.8, Stride: 0.3, Guard: 0.5})
	},
	"Combine": func(t *trial, rows, cols int) {
		x, y := t.dense(rows, cols), t.dense(rows, cols)
		t.Affine(t.dense(rows, cols), x, t.floats(cols), t.floats(cols))
		t.Combine(t.dense(rows, cols), x, y, t.floats(cols), t.floats(cols), t.floats(cols))
		t.CombineRows(x, x, y, t.floats(rows), t.floats(rows), t.floats(rows))
	},
	"Sums": func(t *trial, rows, cols int) {
		x, y := t.dense(rows, cols), t.dense(rows, cols)
		sums, dots := make([]float64, rows+cols+Slack), make([]float64, rows+cols+Slack)
		t.RowSums(sums, dots, x, y)
		t.ColumnSums(sums, dots, x, y)
		t.keep(slices.Concat(sums, dots)...)
	},
	"Activate": func(t *trial, rows, cols int) {
		mask := Mask{Threshold: t.Uint32N(2) * t.Uint32N(1<<31), Scale: 1.5}
		for range rows {
			mask.RowBits = append(mask.RowBits, t.Uint32())
		}
		t.Activate(t.dense(rows, cols), t.dense(rows, cols), t.dense(rows, cols), Activation(t.IntN(int(activationCount))), mask)
	},
	"Attention": func(t *trial, rows, _ int) {
		heads, first := 1+t.IntN(9), t.IntN(3)
		nodes := first + rows + 1 + t.IntN(3)
		edges := t.sparse(rows, nodes)
		edges.Indices = edges.Indices[edges.Offsets[0]:]
		for i := range slices.Backward(edges.Offsets) {
			edges.Offsets[i] -= edges.Offsets[0]
		}
		a := Attention{Edges: edges, FirstRow: first, Scores: t.dense(nodes+ScoreSlack, 2*heads), Slope: 0.2}
		a.Room = make([]float32, AttentionRoom*edges.Entries())
		alpha := t.dense(heads, edges.Entries())
		t.Coefficients(alpha, a)
		t.ScoreGradients(t.dense(a.Scores.Rows, 2*heads), alpha, t.dense(heads, edges.Entries()), a)
	},
	"Softmax": func(t *trial, rows, _ int) {
		s, shift := t.sparse(rows, 1), float32(1000*(t.IntN(3)-1))
		for i := range s.Values {
			s.Values[i] = 5*s.Values[i] + shift
		}
		t.Softmax(s.Values, s.Offsets)
	},
}

func TestEverySetEqualsItsGoTwin(t *testing.T) {
	if len(accelerated()) == 0 {
		t.Skip("this machine runs only the Go kernels")
	}
	for name, run := range trials {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(60) {
				outcome := func(set *Set) []float32 {
					trial := &trial{Set: set, Rand: rand.New(rand.NewPCG(seed, 1))}
					run(trial, trial.IntN(30), trial.size())
					return slices.Concat(trial.buffers...)
				}
				want := outcome(portable())
				for _, set := range accelerated() {
					got := outcome(set)
					require.Len(t, got, len(want))
					for i := range want {
						if !(math.Abs(float64(got[i]-want[i])) <= 5e-5) {
							t.Fatalf("%s, seed %d: value %d is %v, want %v", set.Name, seed, i, got[i], want[i])
						}
					}
				}
			}
		})
	}
}

func TestMultiplyExample(t *testing.T) {
	for _, set := range Sets() {
		b, c := NewDense([]float32{1, 2, 3, 4, 5, 6}, 3, 2), NewDense(make([]float32, 4), 2, 2)
		set.Multiply(c, NewDense([]float32{1, 0, 2, -1, 3, 1}, 2, 3), set.PackForDense(room(b), b), false)
		require.Equal(t, []float32{11, 14, 13, 16}, c.Data, set.Name)
	}
}

func TestSoftmaxIsAccurateAtLargeLogits(t *testing.T) {
	for _, set := range Sets() {
		values := []float32{200, 0, 0, 1, 2, 3}
		set.Softmax(values, []int32{0, 3, 6})
		require.InDeltaSlice(t, []float32{1, 0, 0, 0.09003057, 0.24472847, 0.66524096}, values, 2e-7, set.Name)
	}
}

func TestMismatchedShapesPanic(t *testing.T) {
	set, b := Best(), NewDense(make([]float32, 6), 3, 2)
	require.Panics(t, func() { set.Multiply(b, b, set.PackForDense(room(b), b), false) })
}
