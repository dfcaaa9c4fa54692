package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/kerf-gnn/kerf/dataset/internal/npy"
)

// formatter appends a value that is not null, as a CSV file would hold it.
type formatter func(text []byte, value parquet.Value) []byte

// formatterOf needs the schema's element too, since the library's types leave FLOAT16 out.
func formatterOf(kind parquet.Type, element *format.SchemaElement, inList bool) formatter {
	logical := element.LogicalType.Value
	if known := kind.LogicalType(); known != nil {
		logical = known.Value // also where an older writer gave only a converted type
	}
	switch logical := logical.(type) {
	case *format.DateType:
		return func(text []byte, value parquet.Value) []byte {
			return time.Unix(int64(value.Int32())*secondsPerDay, 0).UTC().AppendFormat(text, time.DateOnly)
		}
	case *format.TimestampType:
		unit := int64(logical.Unit.Value.Duration())
		perSecond := int64(time.Second) / unit
		return func(text []byte, value parquet.Value) []byte {
			return appendTime(text, value.Int64()/perSecond, value.Int64()%perSecond*unit)
		}
	case *format.TimeType: // in seconds, since writers choose different units for the same data
		unit := logical.Unit.Value.Duration()
		return func(text []byte, value parquet.Value) []byte {
			return appendFloat(text, (time.Duration(value.Int64()) * unit).Seconds(), 64)
		}
	case *format.DecimalType:
		return decimalFormatter(int(logical.Scale))
	case *format.Float16Type:
		return func(text []byte, value parquet.Value) []byte {
			return appendFloat(text, npy.Half(binary.LittleEndian.Uint16(value.ByteArray())), 32)
		}
	case *format.UUIDType:
		return func(text []byte, value parquet.Value) []byte {
			id := value.ByteArray()
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}
	case *format.IntType:
		if !logical.IsSigned {
			return appendUnsigned
		}
	}
	switch converted := kind.ConvertedType(); {
	case converted != nil && *converted == deprecated.Interval:
		return appendInterval
	case kind.Kind() == parquet.Boolean && inList:
		return func(text []byte, value parquet.Value) []byte { return strconv.AppendUint(text, value.Uint64(), 10) }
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
	}
	// Older writers do not mark their strings, so only the bytes tell text from a binary key.
	raw := value.ByteArray()
	if !utf8.Valid(raw) || bytes.IndexByte(raw, 0) >= 0 {
		return hex.AppendEncode(text, raw)
	}
	return append(text, raw...)
}

func appendUnsigned(text []byte, value parquet.Value) []byte {
	if value.Kind() == parquet.Int32 {
		return strconv.AppendUint(text, uint64(value.Uint32()), 10)
	}
	return strconv.AppendUint(text, value.Uint64(), 10)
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

// appendInterval writes months of 30 days, days and milliseconds as seconds.
func appendInterval(text []byte, value parquet.Value) []byte {
	part := func(i int) float64 { return float64(binary.LittleEndian.Uint32(value.ByteArray()[4*i:])) }
	return appendFloat(text, (30*part(0)+part(1))*secondsPerDay+part(2)/1000, 64)
}

// decimalFormatter drops trailing zeros: the id 7 in a column of nine places is the 7 of another table.
func decimalFormatter(places int) formatter {
	const mostPlaces = 1000 // a damaged scale must not make each cell huge
	if places < 0 || places > mostPlaces {
		panic(fmt.Sprintf("a decimal column has a scale of %d", places))
	}
	return func(text []byte, value parquet.Value) []byte {
		unscaled := new(big.Int)
		switch value.Kind() {
		case parquet.Int32:
			unscaled.SetInt64(int64(value.Int32()))
		case parquet.Int64:
			unscaled.SetInt64(value.Int64())
		default:
			raw := value.ByteArray() // big-endian two's complement
			unscaled.SetBytes(raw)
			if len(raw) > 0 && raw[0] >= 0x80 {
				unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			}
		}
		if unscaled.Sign() < 0 {
			text = append(text, '-')
		}
		digits := fmt.Appendf(nil, "%0*d", places+1, unscaled.Abs(unscaled))
		point := len(digits) - places
		text = append(text, digits[:point]...)
		if fraction := bytes.TrimRight(digits[point:], "0"); len(fraction) > 0 {
			text = append(append(text, '.'), fraction...)
		}
		return text
	}
}
