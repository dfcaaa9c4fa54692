package shapes

import "github.com/kerf-gnn/kerf/internal/device"

// matrix is a shape, the memory that it has, and the matrices that it waits to read.
type matrix struct {
	device                 *Device
	rows, cols, references int

	stored, borrowed, inFile bool
	memory                   []*block
	// pending says that work is left. It reads streamed a tile at a time, and needs held whole.
	pending        bool
	streamed, held []*matrix
	// view says that the work is elementwise on another's memory, and is done again for each reader.
	view bool

	sparse *sparseInput
}

// sparseInput is sparse features. A product lays them out by row, and its gradient by column.
type sparseInput struct {
	owner           *matrix
	values          int
	byRow, byColumn bool
}

func (m *matrix) Rows() int { return m.rows }
func (m *matrix) Cols() int { return m.cols }

func (m *matrix) Retain() device.Matrix {
	m.references++
	return m
}

func (m *matrix) Release() {
	m.references--
	if m.references > 0 {
		return
	}
	m.finish()
	for _, b := range m.memory {
		b.taken = false
	}
}

func (m *matrix) reserve(words int) { m.memory = append(m.memory, m.device.take(words, false)) }

func (m *matrix) store() *matrix {
	if !m.stored && m.sparse == nil {
		m.inFile = m.device.Files.Spills(4 * int64(m.rows) * int64(m.cols))
		m.memory = append(m.memory, m.device.take(m.rows*m.cols, m.inFile))
	}
	m.stored = true
	return m
}

func (m *matrix) finish() {
	inputs := append(m.streamed, m.held...) //nolint:gocritic // both are emptied next
	m.pending, m.streamed, m.held = false, nil, nil
	for _, input := range inputs {
		input.Release()
	}
}

// plan stores what would otherwise be computed twice at a cost, and lists all that is stored and pending.
func (m *matrix) plan(once bool, due map[*matrix]bool) {
	if _, seen := due[m]; seen || !m.pending {
		return
	}
	once = once && m.references == 1
	if !once && !m.view {
		m.store()
	}
	due[m] = m.stored
	for _, input := range m.streamed {
		input.plan(once || m.stored, due)
	}
}

// read does the work that some matrices wait for. once says that they will not be read again.
func read(once bool, matrices ...*matrix) {
	due := map[*matrix]bool{}
	for _, m := range matrices {
		m.plan(once, due)
	}
	for m, stored := range due {
		if stored {
			m.finish()
		}
	}
}

func materialised(source device.Matrix) *matrix {
	m := source.(*matrix).store()
	read(false, m)
	return m
}

// readable returns source as an elementwise op or a product can read it.
func (d *Device) readable(source device.Matrix) *matrix {
	m := source.(*matrix)
	if !d.Tiled && !m.view {
		return materialised(m)
	}
	return m
}

// computed returns a new matrix whose work holds some others.
func (d *Device) computed(rows, cols int, held ...device.Matrix) *matrix {
	m := &matrix{device: d, rows: rows, cols: cols, references: 1, pending: true}
	for _, input := range held {
		m.held = append(m.held, materialised(input))
	}
	return m
}

// elementwise returns x after more work, which also reads others: in x's own memory if nobody else holds it.
func (d *Device) elementwise(x *matrix, others ...*matrix) *matrix {
	if x.references > 1 || x.borrowed {
		others = append(others, x)
		x = d.computed(x.rows, x.cols)
		x.view = true
	}
	x.pending, x.streamed = true, append(x.streamed, others...)
	return x
}
