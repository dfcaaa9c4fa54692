package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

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
	kind        parquet.Kind
	appendValue formatter
	vector      []parquetColumn // the leaves of a vector of Spark's, which has no values of its own
	// emptyLevel is the definition level of a list without items. With asJSON, that is written as [] and items in quotes.
	emptyLevel int
	asJSON     bool
}

// parquetColumns returns the leaves of a file's schema. A struct's are named
// like "address.city". The two levels that only wrap a list's elements, under
// whichever names their writer gave them, add nothing to the name.
func parquetColumns(file *parquet.File) (columns []parquetColumn) {
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema[1:]), func(e format.SchemaElement) bool { return !e.Type.Valid })
	var walk func(column *parquet.Column, name string)
	emptyLevel := 0
	walk = func(column *parquet.Column, name string) {
		if column.Repeated() {
			emptyLevel = column.MaxDefinitionLevel() - 1
		}
		if column.Leaf() {
			list := column.MaxRepetitionLevel() > 0
			appendValue := formatterOf(column.Type(), &elements[column.Index()], list)
			columns = append(columns, parquetColumn{
				name: name, list: list, kind: column.Type().Kind(), appendValue: appendValue, emptyLevel: emptyLevel,
			})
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

func (t *Table) openParquet(file *os.File, tags string) (err error) {
	defer t.blameParquet(&err)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	if err := t.refuseJoined(file, content); err != nil {
		return err
	}
	columns := joinVectors(parquetColumns(content))
	var names []string
	for _, column := range columns {
		names = append(names, column.name)
		if column.kind == parquet.Float {
			t.Float32 = append(t.Float32, column.name)
		}
	}
	if len(names) == 0 {
		return errors.New("it has no columns")
	}
	index := pandasIndexOf(content)
	t.Index = index.Name
	if index.counted() {
		names = append(names, index.Name)
	}
	if err := t.nameByHeader(names); err != nil {
		return err
	}
	t.Notation.point = true
	if at := t.Find(tags); at >= 0 && at < len(columns) {
		columns[at].asJSON = columns[at].list
	}

	filled := slices.DeleteFunc(slices.Clone(content.RowGroups()), func(group parquet.RowGroup) bool { return group.NumRows() == 0 })
	reader := parquet.NewRowGroupRowReader(wholeGroup{parquet.MultiRowGroup(filled...)})
	t.closers = append(t.closers, reader)
	rows, line := make([]parquet.Row, parquetBatch), 0
	t.next = func() (work func() (*Block, error), err error) {
		defer t.blameParquet(&err)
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
			return formatRows(batch, first, columns, index), nil
		}, nil
	}
	return nil
}

// wholeGroup has every page read in turn. The library's reader begins with a seek
// to row 0, which skips the dictionary and later loads it without testing its checksum.
type wholeGroup struct{ parquet.RowGroup }

type wholeChunk struct{ parquet.ColumnChunk }

type wholePages struct{ parquet.Pages }

func (g wholeGroup) ColumnChunks() (chunks []parquet.ColumnChunk) {
	for _, chunk := range g.RowGroup.ColumnChunks() {
		chunks = append(chunks, wholeChunk{chunk})
	}
	return chunks
}

func (c wholeChunk) Pages() parquet.Pages { return wholePages{c.ColumnChunk.Pages()} }

func (wholePages) SeekToRow(int64) error { return nil }

// blameParquet makes any failure the file's: the library panics on some damage.
func (t *Table) blameParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF && !fault.IsInput(*err) { //nolint:errorlint // a wrapped EOF is damage
		*err = fault.Inputf("%s is not a readable Parquet file: %w", t.Path, *err)
	}
}

func formatRows(rows []parquet.Row, first int, columns []parquetColumn, index pandasIndex) *Block {
	var w blockWriter
	for i, row := range rows {
		w.startRow(first + i)
		for _, column := range columns {
			w.text, row = column.appendNext(w.text, row)
			w.endCell()
		}
		if index.counted() {
			w.text = strconv.AppendInt(w.text, index.Start+int64(first+i-1)*index.Step, 10)
			w.endCell()
		}
	}
	if index.counted() {
		return w.finish(len(columns) + 1)
	}
	return w.finish(len(columns))
}

// appendNext writes the column at the start of a row, and returns the rest of the row.
func (c parquetColumn) appendNext(text []byte, row parquet.Row) ([]byte, parquet.Row) {
	if c.vector != nil {
		return c.appendVector(text, row)
	}
	values, rest := cutLeaf(row)
	return c.appendCell(text, values), rest
}

// cutLeaf splits off the values of a row's first leaf. Every leaf has at least one, which may be null.
func cutLeaf(row parquet.Row) (values []parquet.Value, rest parquet.Row) {
	end := 1
	for end < len(row) && row[end].Column() == row[0].Column() {
		end++
	}
	return row[:end], row[end:]
}

func (c parquetColumn) appendCell(text []byte, values []parquet.Value) []byte {
	if c.asJSON {
		return c.appendJSON(text, values)
	}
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

func (c parquetColumn) appendJSON(text []byte, values []parquet.Value) []byte {
	if values[0].DefinitionLevel() < c.emptyLevel {
		return text
	}
	items := []string{}
	for _, value := range values {
		if !value.IsNull() {
			items = append(items, string(c.appendValue(nil, value)))
		}
	}
	list, _ := json.Marshal(items) // strings always encode
	return append(text, list...)
}
