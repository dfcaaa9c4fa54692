package table

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// parquetBatch is the number of rows in a block.
const parquetBatch = 512

// parquetColumn writes the values of one column as a CSV file would hold them.
type parquetColumn struct {
	name        string
	list        bool
	appendValue formatter
}

// parquetColumns returns the leaves of a file's schema. A struct's are named
// like "address.city". The two levels that only wrap a list's elements, under
// whichever names their writer gave them, add nothing to the name.
func parquetColumns(file *parquet.File) (columns []parquetColumn) {
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema[1:]), func(e format.SchemaElement) bool { return !e.Type.Valid })
	var walk func(column *parquet.Column, name string)
	walk = func(column *parquet.Column, name string) {
		if column.Leaf() {
			list := column.MaxRepetitionLevel() > 0
			columns = append(columns, parquetColumn{name, list, formatterOf(column.Type(), &elements[column.Index()], list)})
		}
		for _, child := range column.Columns() {
			if len(column.Columns()) == 1 && (column.Repeated() || child.Repeated()) {
				walk(child, name)
			} else {
				walk(child, name+"."+child.Name())
			}
		}
	}
	for _, column := range file.Root().Columns() {
		walk(column, column.Name())
	}
	return columns
}

func (t *Table) openParquet(file *os.File) (err error) {
	defer t.blameParquet(&err)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	columns := parquetColumns(content)
	var names []string
	for _, column := range columns {
		names = append(names, column.name)
	}
	if len(names) == 0 {
		return errors.New("it has no columns")
	}
	if err := t.nameByHeader(names); err != nil {
		return err
	}
	t.Notation.point = true

	reader := parquet.NewReader(content)
	t.closers = append(t.closers, reader)
	rows, line := make([]parquet.Row, parquetBatch), 0
	t.next = func() (work func() (*Block, error), err error) {
		defer t.blameParquet(&err)
		if content.NumRows() == 0 { // the library cannot seek in a row group without pages
			return nil, io.EOF
		}
		count, err := reader.ReadRows(rows)
		if err != nil && (count == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		batch, first := make([]parquet.Row, count), line+1
		for i := range batch {
			batch[i] = rows[i].Clone() // the reader reuses its pages
		}
		line += count
		return func() (block *Block, err error) {
			defer t.blameParquet(&err)
			return formatRows(batch, first, columns), nil
		}, nil
	}
	return nil
}

// blameParquet makes any failure the file's: the library panics on some damage.
func (t *Table) blameParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF && !fault.IsInput(*err) { //nolint:errorlint // a wrapped EOF is damage
		*err = fault.Inputf("%s is not a readable Parquet file: %w", t.Path, *err)
	}
}

func formatRows(rows []parquet.Row, first int, columns []parquetColumn) *Block {
	var w blockWriter
	for i, row := range rows {
		w.startRow(first + i)
		at := 0
		for index, column := range columns {
			start := at
			for at < len(row) && row[at].Column() == index {
				at++
			}
			w.text = column.appendCell(w.text, row[start:at])
			w.endCell()
		}
	}
	return w.finish(len(columns))
}

func (c parquetColumn) appendCell(text []byte, values []parquet.Value) []byte {
	if len(values) == 1 && values[0].IsNull() {
		return text
	}
	if !c.list {
		return c.appendValue(text, values[0])
	}
	separator := byte('[')
	for _, value := range values {
		text, separator = append(text, separator), ','
		if !value.IsNull() {
			text = c.appendValue(text, value)
		}
	}
	return append(text, ']')
}
