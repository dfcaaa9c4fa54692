package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"unsafe"

	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// The limits on a table's shape.
const (
	MaxColumns  = 1_000_000
	MaxRowBytes = 64 << 20
)

// chunkBytes of text, with their cells' places, fit a core's cache.
const chunkBytes = 256 << 10

// Open reads the start of a table and works out its layout.
func Open(path string, hints Hints) (*Table, error) {
	if hints.Memory != nil {
		return hints.Memory.open(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	t := &Table{Path: path, closers: []io.Closer{file}}
	buffered := bufio.NewReaderSize(file, 1<<16)
	magic, _ := buffered.Peek(4)
	if string(magic) == "PAR1" {
		err = t.openParquet(file, hints.Tags)
	} else {
		t.delimiter = ','
		err = t.openText(buffered, hints.Encoding, func(start string) (int, error) { return t.findLayout(start, hints) })
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// OpenBare reads comma-separated text that is known to have no header.
func OpenBare(path string, file io.ReadCloser) (*Table, error) {
	t := &Table{Path: path, delimiter: ',', closers: []io.Closer{file}}
	err := t.openText(bufio.NewReaderSize(file, 1<<16), "", func(start string) (int, error) {
		first, _, _ := strings.Cut(start, "\n")
		return 0, t.nameByPosition(strings.Count(first, ",") + 1)
	})
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// openText lets layout see the start of the text and say how many bytes precede the rows.
func (t *Table) openText(file *bufio.Reader, encoding string, layout func(start string) (int, error)) error {
	content, err := Text(t.Path, file, encoding)
	if err != nil {
		return err
	}
	t.closers = append(t.closers, content)
	c := &chunker{table: t, reader: content, line: 1}
	for bytes.Count(c.buffer, []byte("\n")) < minSampleLines && len(c.buffer) < MaxRowBytes && !c.ended {
		if err := c.fill(); err != nil {
			return err
		}
	}
	if err := format.Of(c.buffer).Refuse(t.Path); err != nil {
		return err
	}
	whole := bytes.LastIndexByte(c.buffer, '\n') + 1
	if whole == 0 && !c.ended {
		return c.tooLong()
	}
	skipped, err := layout(string(c.buffer[:whole]))
	if err != nil {
		return err
	}
	if err := t.checkUTF8(c.take(skipped)); err != nil {
		return err
	}
	t.next = func() (func() (*Block, error), error) {
		chunk, err := c.next()
		return func() (*Block, error) { return t.parse(chunk) }, err
	}
	return nil
}

// chunker cuts text between rows, so that the pieces can be parsed side by side.
type chunker struct {
	table  *Table
	reader io.Reader
	buffer []byte
	line   int
	ended  bool
	// bareReturns says that the lines end in a carriage return alone, as from Excel for the Mac.
	bareReturns bool
}

// fill at least doubles the buffer, in new memory: chunks already taken keep theirs.
func (c *chunker) fill() error {
	grown := make([]byte, len(c.buffer)+max(len(c.buffer), chunkBytes)+1)
	size := copy(grown, c.buffer)
	var err error
	for size < len(grown)-1 && err == nil {
		var n int
		n, err = c.reader.Read(grown[size : len(grown)-1])
		size += n
	}
	c.buffer, c.ended = grown[:size], errors.Is(err, io.EOF)
	if err != nil && !c.ended {
		return fault.Inputf("%s cannot be read to its end; is it damaged or cut short? %w", c.table.Path, err)
	}
	if c.line == 1 && bytes.IndexByte(c.buffer, '\n') < 0 && bytes.IndexByte(c.buffer[:max(size-1, 0)], '\r') >= 0 {
		c.bareReturns = true
	}
	if c.bareReturns {
		c.buffer = bytes.ReplaceAll(c.buffer, []byte("\r"), []byte("\n"))
	}
	if c.ended && size > 0 && c.buffer[size-1] != '\n' {
		c.buffer = append(c.buffer, '\n')
	}
	return nil
}

func (c *chunker) next() (chunk, error) {
	for !c.ended {
		if end := rowsEnd(c.buffer, c.table.delimiter); end > 0 {
			return c.take(end), nil
		}
		if len(c.buffer) > MaxRowBytes {
			return chunk{}, c.tooLong()
		}
		if err := c.fill(); err != nil {
			return chunk{}, err
		}
	}
	if len(c.buffer) == 0 {
		return chunk{}, io.EOF
	}
	return c.take(len(c.buffer)), nil
}

func (c *chunker) tooLong() error {
	return c.table.Errorf(c.line, "the row is longer than the limit of %d MiB; is a quote left open?", MaxRowBytes>>20)
}

// take hands over the first size bytes, which are never written again.
func (c *chunker) take(size int) chunk {
	taken := chunk{unsafe.String(unsafe.SliceData(c.buffer), size), c.line}
	c.buffer = c.buffer[size:]
	c.line += strings.Count(taken.text, "\n")
	return taken
}

// rowsEnd returns the length of the whole rows at the start of text: up to the
// last newline outside quotes. Only a quote at the start of a cell opens one.
func rowsEnd(text []byte, delimiter byte) int {
	end, quoted, closedAt := 0, false, -1
	for at := 0; ; at++ {
		gap := bytes.IndexByte(text[at:], '"')
		last := gap < 0
		if last {
			gap = len(text) - at
		}
		if !quoted {
			if newline := bytes.LastIndexByte(text[at:at+gap], '\n'); newline >= 0 {
				end = at + newline + 1
			}
		}
		at += gap
		if last {
			return end
		}
		if quoted {
			quoted, closedAt = false, at
			continue
		}
		before := at - 1
		for before >= 0 && text[before] == ' ' && delimiter != ' ' && delimiter != '\t' {
			before--
		}
		quoted = before < 0 || at == closedAt+1 || text[before] == delimiter || text[before] == '\n'
	}
}
