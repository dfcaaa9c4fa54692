package table

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Block is some consecutive rows of a table.
type Block struct {
	text string
	// A cell starts at starts[row*rowStride+column*columnStride], and ends one
	// byte before the next entry.
	starts                  []int32
	rowStride, columnStride int
	rows, firstLine         int
	lines                   []int // nil when the rows are consecutive lines
}

// Rows returns the number of rows.
func (b *Block) Rows() int { return b.rows }

// Line returns the line of the file, from 1, on which a row starts.
func (b *Block) Line(row int) int {
	if b.lines == nil {
		return b.firstLine + row
	}
	return b.lines[row]
}

// Cell returns a cell without the spaces round it.
func (b *Block) Cell(row, column int) string {
	at := row*b.rowStride + column*b.columnStride
	return trim(b.text[b.starts[at] : b.starts[at+1]-1])
}

// Column returns a column's cells.
func (b *Block) Column(column int) []string {
	cells := make([]string, b.rows)
	for row := range cells {
		cells[row] = b.Cell(row, column)
	}
	return cells
}

// byColumn returns a block in which each column's cells lie together.
func (b *Block) byColumn(width int) *Block {
	if b.rowStride == 1 {
		return b
	}
	var text strings.Builder
	text.Grow(len(b.text))
	starts := make([]int32, 1, b.Rows()*width+1)
	for column := range width {
		for row := range b.Rows() {
			at := row*b.rowStride + column*b.columnStride
			text.WriteString(b.text[b.starts[at]:b.starts[at+1]])
			starts = append(starts, int32(text.Len()))
		}
	}
	return &Block{text.String(), starts, 1, b.rows, b.rows, b.firstLine, b.lines}
}

// stack makes one of several blocks that are byColumn.
func stack(blocks []*Block, width int) *Block {
	if len(blocks) == 1 {
		return blocks[0]
	}
	all, size := &Block{rowStride: 1}, 0
	for _, b := range blocks {
		for row := range b.rows {
			all.lines = append(all.lines, b.Line(row))
		}
		size += len(b.text)
	}
	all.rows, all.columnStride = len(all.lines), len(all.lines)
	all.starts = make([]int32, 1, all.rows*width+1)
	var text strings.Builder
	text.Grow(size)
	for column := range width {
		for _, b := range blocks {
			starts := b.starts[column*b.rows:][:b.rows+1]
			shift := int32(text.Len()) - starts[0]
			for _, end := range starts[1:] {
				all.starts = append(all.starts, end+shift)
			}
			text.WriteString(b.text[starts[0]:starts[b.rows]])
		}
	}
	all.text = text.String()
	return all
}

func trim(cell string) string {
	if n := len(cell); n > 0 && cell[0]-'!' < 95 && cell[n-1]-'!' < 95 {
		return cell
	}
	return strings.TrimSpace(cell)
}

// blockWriter builds a Block cell by cell.
type blockWriter struct {
	block Block
	text  []byte
}

func (w *blockWriter) startRow(line int) {
	w.block.rows++
	w.block.lines = append(w.block.lines, line)
	w.block.starts = append(w.block.starts, int32(len(w.text)))
}

// endCell closes the cell whose bytes were appended to text.
func (w *blockWriter) endCell() {
	w.text = append(w.text, 0)
	w.block.starts = append(w.block.starts, int32(len(w.text)))
}

func (w *blockWriter) finish(width int) *Block {
	w.block.text, w.block.rowStride, w.block.columnStride = string(w.text), width+1, 1
	return &w.block
}

// chunk is whole lines of text, each ending in a newline.
type chunk struct {
	text string
	line int // the number of the first
}

// parse returns a chunk's rows of data.
func (t *Table) parse(c chunk) (*Block, error) {
	if err := t.checkUTF8(c); err != nil {
		return nil, err
	}
	block, err := t.split(c)
	if err != nil {
		return nil, err
	}
	return t.dropHeaders(block, c.text)
}

// split cuts a chunk into cells. Without quotes every delimiter ends a cell,
// which is several times faster to find than a CSV parser's records.
func (t *Table) split(c chunk) (*Block, error) {
	if !strings.Contains(c.text, `"`) {
		if block := t.splitRegular(c); block != nil {
			return block, nil
		}
	}
	block, err := t.parseRecords(c, false)
	if errors.Is(err, csv.ErrBareQuote) || errors.Is(err, csv.ErrQuote) {
		return t.parseRecords(c, true)
	}
	return block, err
}

// splitRegular returns nil if a line is anything but a row of the table's width.
func (t *Table) splitRegular(c chunk) *Block {
	text, width, delimiter := c.text, len(t.Names), t.delimiter
	rows := strings.Count(text, "\n")
	if strings.Count(text, string(delimiter)) != rows*(width-1) {
		return nil
	}
	b := &Block{text, make([]int32, rows*(width+1)+1), width + 1, 1, rows, c.line, nil}
	starts, at, start := b.starts, 0, 0
	for row := range rows {
		end := start + strings.IndexByte(text[start:], '\n')
		starts[at] = int32(start)
		at++
		// Each byte writes where the next cell would start; only a delimiter keeps it.
		for i := start; i < end; i++ {
			starts[at] = int32(i + 1)
			if text[i] == delimiter {
				at++
			}
		}
		if at != row*(width+1)+width {
			return nil
		}
		starts[at] = int32(end + 1)
		at++
		start = end + 1
		if first := b.Cell(row, 0); first == "" || first[0] == '#' || first[0] == '%' {
			return nil
		}
	}
	return b
}

// parseRecords reads a chunk with the CSV parser. When lazy it takes stray
// quotes as text, and then a cell of several lines is a quote left open.
func (t *Table) parseRecords(c chunk, lazy bool) (*Block, error) {
	reader := newCSVReader(c.text, t.delimiter)
	reader.LazyQuotes, reader.ReuseRecord = lazy, true
	width := len(t.Names)
	w := blockWriter{text: make([]byte, 0, len(c.text))}
	for {
		cells, err := reader.Read()
		if err == io.EOF {
			return w.finish(width), nil
		} else if err != nil {
			return nil, t.explainCSV(c, err)
		}
		if filled(cells) == 0 || isComment(cells, width) {
			continue
		}
		line, _ := reader.FieldPos(0)
		line += c.line - 1
		for _, cell := range cells {
			if lazy && strings.Contains(cell, "\n") {
				return nil, t.Errorf(line, "the quote before %.40q is not closed at the end of its cell", cell)
			}
		}
		if len(cells) < width || filled(cells[width:]) > 0 {
			return nil, t.Errorf(line, "%.80q has %d cells, but the table has %d columns%s",
				strings.Join(cells, string(t.delimiter)), len(cells), width, t.explainWidth(cells, line))
		}
		w.startRow(line)
		for _, cell := range cells[:width] {
			w.text = append(w.text, cell...)
			w.endCell()
		}
	}
}

var psqlFooter = regexp.MustCompile(`^\(\d+ rows?\)$`)

// explainWidth returns a clause on what has such rows, or "".
func (t *Table) explainWidth(cells []string, line int) string {
	switch {
	case psqlFooter.MatchString(cells[0]):
		return "; it is psql's footer, so delete it, or write the table with psql --csv"
	case t.Headed && line == 2 && len(cells) == len(t.Names)+1:
		return "; if each row begins with R's row name, write the table with row.names = FALSE, or col.names = NA"
	}
	return t.ragged
}

// explainCSV names the cause of the parser's error, if that is a quote behind a backslash.
func (t *Table) explainCSV(c chunk, err error) error {
	if at, ok := errors.AsType[*csv.ParseError](err); ok && errors.Is(err, csv.ErrQuote) {
		lines := strings.SplitN(c.text, "\n", at.Line+1)
		for line := at.StartLine; line <= min(at.Line, len(lines)); line++ {
			if strings.Contains(lines[line-1], `\"`) {
				return t.Errorf(c.line+line-1, `a quote is escaped with a backslash (\"), as Spark and MySQL do, but CSV doubles it (""); `+
					`write the table as Parquet, or in Spark with .option("escape", '"')`)
			}
		}
	}
	return fault.Inputf("%s after line %d: %w", t.Path, c.line, err)
}

// newCSVReader reads records of any width. A space as delimiter stands for any run of white space.
func newCSVReader(text string, delimiter byte) *csv.Reader {
	if delimiter == ' ' {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = rune(delimiter), -1, delimiter != '\t'
	return reader
}

func filled(cells []string) int {
	count := 0
	for _, cell := range cells {
		if trim(cell) != "" {
			count++
		}
	}
	return count
}

// isComment tells a comment from a row whose id is a tag such as "#go".
func isComment(cells []string, width int) bool {
	first := trim(cells[0])
	if first == "" || first[0] != '#' && first[0] != '%' {
		return false
	}
	return len(cells) != width || len(first) == 1 || first[1] == ' ' || first[1] == '#' || width > 2 && filled(cells) == 1
}
