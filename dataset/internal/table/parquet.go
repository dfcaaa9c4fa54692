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

	reader := newLeafReaders(content)
	t.closers = append(t.closers, reader)
	line := 1
	t.next = func() (work func() (*Block, error), err error) {
		defer t.blameParquet(&err)
		batch, err := reader.read()
		if err != nil {
			return nil, err
		}
		first := line
		line += batch.rows
		return func() (block *Block, err error) {
			defer t.blameParquet(&err)
			defer reader.reuse(batch)
			return formatBatch(batch, first, columns, index), nil
		}, nil
	}
	return nil
}

// blameParquet makes any failure the file's: the library panics on some damage.
func (t *Table) blameParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if _, staging := errors.AsType[stagingError](*err); staging {
		return
	}
	if *err != nil && *err != io.EOF && !fault.IsInput(*err) { //nolint:errorlint // a wrapped EOF is damage
		*err = fault.Inputf("%s is not a readable Parquet file: %w", t.Path, *err)
	}
}

// formatBatch returns a block in which each column's cells lie together.
func formatBatch(batch *leafBatch, first int, columns []parquetColumn, index pandasIndex) *Block {
	text, starts := batch.text[:0], make([]int32, 1, (len(columns)+1)*batch.rows+1)
	endCell := func() {
		text = append(text, 0)
		starts = append(starts, int32(len(text)))
	}
	leaves := slices.Clone(batch.leaves)
	for _, column := range columns {
		for range batch.rows {
			if column.vector != nil {
				text = column.appendVector(text, leaves)
			} else {
				text = column.appendCell(text, cutRow(&leaves[0]))
			}
			endCell()
		}
		leaves = leaves[max(len(column.vector), 1):]
	}
	for row := 0; row < batch.rows && index.counted(); row++ {
		text = strconv.AppendInt(text, index.Start+int64(first+row-1)*index.Step, 10)
		endCell()
	}
	batch.text = text
	return &Block{text: string(text), starts: starts, rowStride: 1, columnStride: batch.rows, rows: batch.rows, firstLine: first}
}

// cutRow takes the first row from a leaf's values. Every row has at least one, which may be null.
func cutRow(leaf *[]parquet.Value) []parquet.Value {
	values, end := *leaf, 1
	for end < len(values) && values[end].RepetitionLevel() > 0 {
		end++
	}
	*leaf = values[end:]
	return values[:end]
}

func (c *parquetColumn) appendCell(text []byte, values []parquet.Value) []byte {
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

func (c *parquetColumn) appendJSON(text []byte, values []parquet.Value) []byte {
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
