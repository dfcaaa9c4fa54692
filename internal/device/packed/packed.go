// Package packed holds rows without their zeros, as they cross the network: a bit for each value, and the values whose bit is set.
package packed

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// Slack is the capacity that values need past their end.
const Slack = kernel.Slack

var kernels = kernel.Best()

// Rows is a pattern of non-zeros, and values for it. Those can be swapped for others, such as their gradients.
type Rows struct {
	Values []float32

	cols   int
	masks  []uint8
	starts []int // of each row in Values, and the end of the last
}

// maskWords is the length of a row's mask, in words of four bytes.
func maskWords(cols int) int { return (cols + 31) / 32 }

// Words returns the size of a row of which a share is zero, in words of four bytes.
func Words(cols int, zeros float64) float64 {
	return float64(maskWords(cols)) + (1-zeros)*float64(cols)
}

// New returns no rows yet, and expects count of them. It keeps their values in room while they fit.
func New(count, cols int, room []float32) *Rows {
	return &Rows{Values: room[:0], cols: cols, masks: make([]uint8, 0, 4*count*maskWords(cols)), starts: make([]int, 1, count+1)}
}

// Len returns the number of rows.
func (r *Rows) Len() int { return len(r.starts) - 1 }

// Nonzeros returns the number of values.
func (r *Rows) Nonzeros() int { return r.starts[r.Len()] }

func (r *Rows) mask(row int) []uint8 {
	size := 4 * maskWords(r.cols)
	return r.masks[row*size:][:size]
}

// Append adds the row with which dense begins.
func (r *Rows) Append(dense []float32) {
	r.masks = append(r.masks, make([]uint8, 4*maskWords(r.cols))...)
	row, mask, values := dense[:r.cols], r.mask(r.Len()), slices.Grow(r.Values, r.cols+Slack)
	kernels.MarkNonzeros(mask, row)
	r.Values = values[:len(values)+kernels.Compact(values[len(values):cap(values)], mask, row)]
	r.starts = append(r.starts, len(r.Values))
}

// Overwrite gives a row the values that dense has in its pattern. It spoils the rows behind it, so they must follow in order.
func (r *Rows) Overwrite(row int, dense []float32) {
	kernels.Compact(r.Values[r.starts[row]:r.starts[row+1]+Slack], r.mask(row), dense[:r.cols])
}

// AddTo adds a row to dense.
func (r *Rows) AddTo(dense []float32, row int) {
	kernels.Expand(r.Values[r.starts[row]:r.starts[row+1]+Slack], r.mask(row), dense[:r.cols])
}

// Message returns the pieces of what Decode reads.
func (r *Rows) Message() [][]byte { return [][]byte{pages.Bytes(r.Values), r.masks} }

// Decode returns the count rows of a message, which becomes their Values.
func Decode(message []float32, count, cols int) (*Rows, error) {
	values := len(message) - count*maskWords(cols)
	if values < 0 {
		return nil, fmt.Errorf("%d words are too few for the masks of %d rows", len(message), count)
	}
	r := New(count, cols, nil)
	r.masks = append(r.masks, pages.Bytes(message[values:])...)
	end := 0
	for row := range count {
		var word uint32
		for four := range slices.Chunk(r.mask(row), 4) {
			word = binary.LittleEndian.Uint32(four)
			end += bits.OnesCount32(word)
		}
		if cols%32 != 0 && word>>(cols%32) != 0 {
			return nil, fmt.Errorf("row %d has a value past its %d columns", row, cols)
		}
		r.starts = append(r.starts, end)
	}
	return r, r.SetValues(message[:values])
}

// SetValues takes over a value for each place of the pattern.
func (r *Rows) SetValues(values []float32) error {
	if len(values) != r.Nonzeros() {
		return fmt.Errorf("got %d values for rows that have %d", len(values), r.Nonzeros())
	}
	r.Values = slices.Grow(values, Slack)
	return nil
}
