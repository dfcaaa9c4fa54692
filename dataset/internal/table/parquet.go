package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// parquetBatch is the number of rows in a block.
const parquetBatch = 512

// parquetColumn writes the values of one column as a CSV file would hold them.
type parquetColumn struct {
	list        bool
	appendValue func(text []byte, value parquet.Value) []byte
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
	var names []string
	var columns []parquetColumn
	for _, path := range content.Schema().Columns() {
		leaf, _ := content.Schema().Lookup(path...)
		name := path[0]
		if last := path[len(path)-1]; len(path) > 1 && last != "element" && last != "item" && last != "array" {
			name += "." + last
		}
		names = append(names, name)
		columns = append(columns, parquetColumn{leaf.MaxRepetitionLevel > 0, formatterOf(leaf.Node.Type())})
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

func formatterOf(kind parquet.Type) func([]byte, parquet.Value) []byte {
	if kind.LogicalType() == nil {
		return appendPlain
	}
	switch logical := kind.LogicalType().Value.(type) {
	case *format.DateType:
		return func(text []byte, value parquet.Value) []byte {
			return time.Unix(0, 0).UTC().AddDate(0, 0, int(value.Int32())).AppendFormat(text, time.DateOnly)
		}
	case *format.TimestampType:
		unit := int64(logical.Unit.Value.Duration())
		perSecond := int64(time.Second) / unit
		return func(text []byte, value parquet.Value) []byte {
			return appendTime(text, value.Int64()/perSecond, value.Int64()%perSecond*unit)
		}
	case *format.DecimalType:
		return func(text []byte, value parquet.Value) []byte { return appendDecimal(text, value, logical.Scale) }
	case *format.UUIDType:
		return func(text []byte, value parquet.Value) []byte {
			id := value.ByteArray()
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}
	case *format.IntType:
		if !logical.IsSigned {
			return func(text []byte, value parquet.Value) []byte {
				if value.Kind() == parquet.Int32 {
					return strconv.AppendUint(text, uint64(value.Uint32()), 10)
				}
				return strconv.AppendUint(text, value.Uint64(), 10)
			}
		}
	}
	return appendPlain
}

func appendPlain(text []byte, value parquet.Value) []byte {
	switch value.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(text, value.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(text, int64(value.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(text, value.Int64(), 10)
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, then the Julian day
		const julian1970 = 2440588
		parts := value.Int96()
		return appendTime(text, (int64(parts[2])-julian1970)*secondsPerDay, parts.Int64())
	case parquet.Float:
		return appendFloat(text, float64(value.Float()), 32)
	case parquet.Double:
		return appendFloat(text, value.Double(), 64)
	default:
		return append(text, value.ByteArray()...)
	}
}

// appendFloat writes whole numbers in full, since ids and classes are often saved as floats.
func appendFloat(text []byte, value float64, bits int) []byte {
	if math.IsNaN(value) {
		return text
	}
	return strconv.AppendFloat(text, value, 'f', -1, bits)
}

func appendTime(text []byte, seconds, nanoseconds int64) []byte {
	return time.Unix(seconds, nanoseconds).UTC().AppendFormat(text, time.RFC3339Nano)
}

func appendDecimal(text []byte, value parquet.Value, scale int32) []byte {
	if value.Kind() == parquet.Int32 || value.Kind() == parquet.Int64 {
		text = appendPlain(text, value)
	} else {
		raw := value.ByteArray() // big-endian two's complement
		unscaled := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		text = unscaled.Append(text, 10)
	}
	if scale == 0 {
		return text
	}
	return strconv.AppendInt(append(text, 'e'), int64(-scale), 10)
}
