package table

import (
	"io"
	"math"
)

// memoryBlockCells make a block of about chunkBytes.
const memoryBlockCells = 1 << 15

// Memory is a table that the reader of another format has made. It can be opened any number of times.
type Memory struct {
	Names []string
	Rows  int
	// Unit is what Fill's result counts in the file, such as "line".
	Unit string
	// Fill sets a row's cells, which start empty, and returns its place in the file. Several calls run at once.
	Fill func(row int, cells []string) (place int)
}

func (m *Memory) open(path string) (*Table, error) {
	t := &Table{Path: path, unit: m.Unit}
	t.Notation.point = true
	if err := t.nameByHeader(m.Names); err != nil {
		return nil, err
	}
	step, done := max(1, memoryBlockCells/len(m.Names)), 0
	t.next = func() (func() (*Block, error), error) {
		if done == m.Rows {
			return nil, io.EOF
		}
		first, end := done, min(done+step, m.Rows)
		done = end
		return func() (*Block, error) { return m.block(t, first, end) }, nil
	}
	return t, nil
}

func (m *Memory) block(t *Table, first, end int) (*Block, error) {
	var w blockWriter
	cells := make([]string, len(m.Names))
	for row := first; row < end; row++ {
		clear(cells)
		place := m.Fill(row, cells)
		w.startRow(place)
		for _, cell := range cells {
			if len(cell) >= math.MaxInt32-len(w.text) {
				return nil, t.Errorf(place, "this row and the %d before it hold more than the limit of 2 GiB", row-first)
			}
			w.text = append(w.text, cell...)
			w.endCell()
		}
	}
	return w.finish(len(cells)), nil
}
