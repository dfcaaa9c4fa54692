package table

import (
	"cmp"
	"context"
	"unsafe"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Sheet is a whole table, laid out to be read column by column.
type Sheet struct {
	*Table
	blocks []*Block
	rows   []struct{ block, row int32 }
	// InFile says that the cells lie in scratch files, so that whoever reads many must call scratch.Visit.
	InFile bool
}

// leastBytesPerRow stay in memory under any budget: the row's place, and one column's cell and number.
const leastBytesPerRow = 32

// Load reads all the rows, and refuses more than limit.
func (t *Table) Load(ctx context.Context, limit int) (*Sheet, error) {
	s := &Sheet{Table: t}
	var store blockStore
	var waiting []*Block
	var rows, waitingBytes int
	flush := func() error {
		b := stack(waiting, len(t.Names))
		waiting, waitingBytes = nil, 0
		s.Append(b)
		return store.take(b)
	}
	err := Scan(ctx, t, func(b *Block) (*Block, error) { return b.byColumn(len(t.Names)), nil }, func(b *Block) error {
		rows += b.Rows()
		if rows > limit {
			return fault.Inputf("%s has more rows than the limit of %d", t.Path, limit)
		}
		if err := scratch.Require(t.Path, leastBytesPerRow*int64(rows)); err != nil {
			return err
		}
		waiting, waitingBytes = append(waiting, b), waitingBytes+len(b.text)+4*len(b.starts)
		if waitingBytes < store.blockBytes() {
			return nil
		}
		return flush()
	})
	if err == nil && waiting != nil {
		err = flush()
	}
	var storeErr error
	s.InFile, storeErr = store.giveBack(s.blocks)
	return s, cmp.Or(err, storeErr)
}

// blockStore holds the content of a sheet's blocks while it is read, in scratch files if the budget has no room.
type blockStore struct {
	texts  scratch.List[byte]
	starts scratch.List[int32]
	lines  scratch.List[int]
}

// blockBytes returns the size to which blocks should be stacked, so that a column is read from a file in long runs.
func (s *blockStore) blockBytes() int {
	const shareOfBudget, most = 64, 32 << 20
	if !s.texts.InFile() {
		return 0
	}
	return int(min(scratch.Budget()/shareOfBudget, most))
}

// take empties a block.
func (s *blockStore) take(b *Block) error {
	text, starts, lines := unsafe.Slice(unsafe.StringData(b.text), len(b.text)), b.starts, b.lines
	b.text, b.starts, b.lines = "", nil, nil
	return cmp.Or(s.texts.Append(text), s.starts.Append(starts), s.lines.Append(lines))
}

// giveBack fills the blocks that were taken, and reports whether their text is in a file.
func (s *blockStore) giveBack(blocks []*Block) (inFile bool, _ error) {
	texts, textErr := s.texts.Pieces()
	starts, startErr := s.starts.Pieces()
	lines, lineErr := s.lines.Pieces()
	if err := cmp.Or(textErr, startErr, lineErr); err != nil {
		return false, err
	}
	for i, b := range blocks {
		b.text, b.starts = unsafe.String(unsafe.SliceData(texts[i]), len(texts[i])), starts[i]
		if len(lines[i]) > 0 {
			b.lines = lines[i]
		}
	}
	return len(blocks) > 0 && scratch.InFile(texts[0]), nil
}

// Append adds the table's next block.
func (s *Sheet) Append(b *Block) {
	for row := range b.Rows() {
		s.rows = append(s.rows, struct{ block, row int32 }{int32(len(s.blocks)), int32(row)})
	}
	s.blocks = append(s.blocks, b)
}

// Rows returns the number of rows.
func (s *Sheet) Rows() int { return len(s.rows) }

// Cell returns a cell without the spaces round it.
func (s *Sheet) Cell(row, column int) string {
	at := s.rows[row]
	return s.blocks[at.block].Cell(int(at.row), column)
}

// Line returns the line on which a row starts, for Place and Errorf.
func (s *Sheet) Line(row int) int {
	at := s.rows[row]
	return s.blocks[at.block].Line(int(at.row))
}
