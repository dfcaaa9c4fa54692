package spreadsheet

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	parquetMagic = "PAR1"
	// groupBytes is about how much of a table is held in memory.
	groupBytes = 8 << 20
)

// parquetWriter writes flat, optional columns as plain pages. The library's own writer links every compressor,
// which would make predict 2 MB larger than a device's limit allows.
type parquetWriter struct {
	out     *bufio.Writer // keeps its first error for Flush
	offset  int64
	columns []parquetColumn
	rows    int // of the open row group
	footer  format.FileMetaData
}

type parquetColumn struct {
	name          string
	kind          format.Type
	filled, truth bitmap
	values        []byte
}

type bitmap struct {
	bytes []byte
	count int
}

func (b *bitmap) add(bit bool) {
	if b.count%8 == 0 {
		b.bytes = append(b.bytes, 0)
	}
	if bit {
		b.bytes[b.count/8] |= 1 << (b.count % 8)
	}
	b.count++
}

func newParquetWriter(out io.Writer, names []string, kinds []format.Type) *parquetWriter {
	w := &parquetWriter{out: bufio.NewWriter(out), footer: format.FileMetaData{
		Version: 1, CreatedBy: "kerf", KeyValueMetadata: []format.KeyValue{{Key: ownKey, Value: "1"}},
		Schema: []format.SchemaElement{{Name: "table", NumChildren: thrift.New(int32(len(names)))}},
	}}
	for i, name := range names {
		element := format.SchemaElement{Name: name, Type: thrift.New(kinds[i]), RepetitionType: thrift.New(format.Optional)}
		if kinds[i] == format.ByteArray {
			element.ConvertedType = thrift.New(deprecated.UTF8)
		}
		w.footer.Schema = append(w.footer.Schema, element)
		w.columns = append(w.columns, parquetColumn{name: name, kind: kinds[i]})
	}
	w.put([]byte(parquetMagic))
	return w
}

func (w *parquetWriter) put(content []byte) {
	_, _ = w.out.Write(content)
	w.offset += int64(len(content))
}

// add takes a cell that suits the column's type. An empty one is null.
func (c *parquetColumn) add(cell string) {
	c.filled.add(cell != "")
	switch {
	case cell == "":
	case c.kind == format.Double:
		number, _ := strconv.ParseFloat(cell, 64)
		c.values = binary.LittleEndian.AppendUint64(c.values, math.Float64bits(number))
	case c.kind == format.Int64:
		number, _ := strconv.ParseInt(cell, 10, 64)
		c.values = binary.LittleEndian.AppendUint64(c.values, uint64(number))
	case c.kind == format.Boolean:
		c.truth.add(strings.EqualFold(cell, "true"))
	default:
		text := CellText(cell)
		c.values = append(binary.LittleEndian.AppendUint32(c.values, uint32(len(text))), text...)
	}
}

// page returns the definition levels, which are one bit-packed run after its length, and then the values.
func (c *parquetColumn) page() []byte {
	run := binary.AppendUvarint(nil, uint64(len(c.filled.bytes))<<1|1)
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(run)+len(c.filled.bytes)))
	return slices.Concat(length, run, c.filled.bytes, c.truth.bytes, c.values)
}

func (w *parquetWriter) write(record []string) error {
	held := 0
	for i, cell := range record {
		w.columns[i].add(cell)
		held += len(w.columns[i].values) + len(w.columns[i].filled.bytes)
	}
	w.rows++
	if held < groupBytes {
		return nil
	}
	return w.endGroup()
}

func (w *parquetWriter) endGroup() error {
	if w.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: int64(w.rows), FileOffset: w.offset}
	for i, c := range w.columns {
		page := c.page()
		header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
			Type: format.DataPage, UncompressedPageSize: int32(len(page)), CompressedPageSize: int32(len(page)),
			DataPageHeader: thrift.New(format.DataPageHeader{
				NumValues: int32(w.rows), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			}),
		})
		if err != nil {
			return err
		}
		size := int64(len(header) + len(page))
		group.TotalByteSize += size
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
			Type: c.kind, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: []string{c.name},
			NumValues: group.NumRows, TotalUncompressedSize: size, TotalCompressedSize: size, DataPageOffset: w.offset,
		}})
		w.put(header)
		w.put(page)
		w.columns[i] = parquetColumn{name: c.name, kind: c.kind, values: c.values[:0]}
	}
	w.footer.NumRows += group.NumRows
	w.footer.RowGroups, w.rows = append(w.footer.RowGroups, group), 0
	return nil
}

func (w *parquetWriter) close() error {
	if err := w.endGroup(); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	w.put(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))))
	w.put([]byte(parquetMagic))
	return w.out.Flush()
}
