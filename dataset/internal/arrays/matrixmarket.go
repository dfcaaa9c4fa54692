package arrays

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// marketReader reads the coordinate form of Matrix Market (Boisvert, Pozo and Remington, 1996): a banner,
// comments, a line of the size, and a line for each entry.
type marketReader struct {
	lines  *bufio.Scanner
	line   int
	fields [][]byte // of the current line
	matrix *Sparse
}

func readMatrixMarket(ctx context.Context, path string, text io.Reader) (*Sparse, error) {
	r := marketReader{lines: bufio.NewScanner(text), matrix: &Sparse{Path: path, First: 1, unit: "line"}}
	r.lines.Buffer(nil, 1<<20)
	err := r.read(ctx)
	if broken := r.lines.Err(); broken != nil {
		err = fmt.Errorf("the file is damaged or cut short: %w", broken)
	}
	if err != nil && ctx.Err() == nil && !fault.IsInput(err) {
		err = fault.Inputf("%s line %d: %w", path, r.line, err)
	}
	return r.matrix, err
}

func (r *marketReader) read(ctx context.Context) error {
	if err := r.readBanner(); err != nil {
		return err
	}
	stated, err := r.readSize()
	if err != nil {
		return err
	}
	count := 0
	for r.next() {
		if count%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		count++
		if count > stated {
			return fmt.Errorf("there are more entries than the %d that the file states; mend its line of sizes", stated)
		}
		if err := r.readEntry(); err != nil {
			return err
		}
	}
	if count < stated {
		return fmt.Errorf("the file ends after %d of its %d entries; is it cut short?", count, stated)
	}
	return nil
}

// next moves to the next line that is neither empty nor a comment.
func (r *marketReader) next() bool {
	for r.lines.Scan() {
		r.line++
		r.fields = slices.AppendSeq(r.fields[:0], bytes.FieldsSeq(r.lines.Bytes()))
		if len(r.fields) > 0 && r.fields[0][0] != '%' {
			return true
		}
	}
	r.fields = nil
	return false
}

func (r *marketReader) readBanner() error {
	r.lines.Scan()
	r.line++
	words := strings.Fields(strings.ToLower(r.lines.Text()))
	switch {
	case len(words) > 2 && words[2] == "array":
		return errors.New("this is a dense Matrix Market file; save a graph with mmwrite(FILE, scipy.sparse.coo_array(matrix)), " +
			"and features with numpy.save")
	case len(words) != 5 || words[1] != "matrix" || words[2] != "coordinate":
		return errors.New(`a Matrix Market file starts like "%%MatrixMarket matrix coordinate real general"`)
	case words[3] == "complex" || words[4] != "general" && words[4] != "symmetric":
		return fmt.Errorf("a Matrix Market file that is %.20s and %.20s is not read; save abs(matrix) instead", words[3], words[4])
	}
	r.matrix.valued, r.matrix.symmetric = words[3] != "pattern", words[4] == "symmetric"
	return nil
}

// readSize returns the number of entries.
func (r *marketReader) readSize() (entries int, err error) {
	m := r.matrix
	r.next()
	if _, err := fmt.Sscanf(string(bytes.Join(r.fields, []byte(" "))), "%d %d %d\n", &m.Rows, &m.Cols, &entries); err != nil {
		return 0, fmt.Errorf("%.60q should be the numbers of rows, columns and entries", r.lines.Text())
	}
	if m.symmetric && m.Rows != m.Cols {
		return 0, fmt.Errorf("a matrix of %d × %d cannot be symmetric", m.Rows, m.Cols)
	}
	return entries, m.checkSize(entries)
}

func (r *marketReader) readEntry() error {
	m, width := r.matrix, 2
	if m.valued {
		width = 3
	}
	if len(r.fields) != width {
		return fmt.Errorf("%.60q has %d numbers, but by the file's first line an entry has %d", r.lines.Text(), len(r.fields), width)
	}
	row, rowErr := marketIndex("row", r.fields[0], m.Rows)
	col, colErr := marketIndex("column", r.fields[1], m.Cols)
	if err := cmp.Or(rowErr, colErr); err != nil {
		return err
	}
	value := 1.0
	if m.valued {
		var err error
		if value, err = strconv.ParseFloat(string(r.fields[2]), 64); err != nil {
			return fmt.Errorf("%.60q is not a number", r.fields[2])
		}
	}
	m.add(matrixEntry{row, col, int32(min(r.line, math.MaxInt32)), float32(value)})
	return nil
}

// marketIndex returns a row or a column, counted from 0.
func marketIndex(what string, field []byte, count int) (int32, error) {
	number, err := strconv.Atoi(string(field))
	if err != nil || number < 1 || number > count {
		return 0, fmt.Errorf("%s %.60q is not a number from 1 to %d; Matrix Market counts from 1", what, field, count)
	}
	return int32(number - 1), nil
}
