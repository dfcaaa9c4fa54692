// Package npy streams NumPy arrays of any integer or float type as float32 or
// int32, so that a large array is never held in the type it was saved in.
package npy

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeaderBytes = 1 << 16
	bufferBytes    = 1 << 17
	batch          = 4096 // values decoded at a time
)

// Header says how an array is laid out.
type Header struct {
	Type    string // as NumPy writes it, such as "<f4"
	Shape   []int
	Fortran bool // the first index varies fastest
}

// Array reads one array's values once, in the order in which they are stored.
// One that could not be opened is empty, and each of its methods that can fail returns Err.
type Array struct {
	Header
	Name string // for error messages
	Len  int
	Err  error

	reader  *bufio.Reader
	kind    byte
	size    int
	swapped bool
	done    int
	decoded []float64
}

var (
	typeField    = regexp.MustCompile(`'descr':\s*'([^']*)'`)
	fortranField = regexp.MustCompile(`'fortran_order':\s*True`)
	shapeField   = regexp.MustCompile(`'shape':\s*\(([^)]*)\)`)
	typeParts    = regexp.MustCompile(`^([<>|=]?)(b1|[iu][1248]|f[248]|[US]\d{1,3})$`)
)

func failed(format string, args ...any) *Array { return &Array{Err: fault.Inputf(format, args...)} }

// Open reads the header of an .npy file of the given size.
func Open(name string, file io.Reader, size int64) *Array {
	var start [12]byte
	if _, err := io.ReadFull(file, start[:10]); err != nil || string(start[:6]) != Magic {
		return failed("%s is not a NumPy array", name)
	}
	prefix := 10
	if start[6] > 1 {
		prefix = 12
	}
	_, err := io.ReadFull(file, start[10:prefix])
	length := binary.LittleEndian.Uint32(start[8:])
	text := make([]byte, min(length, maxHeaderBytes))
	if err == nil {
		_, err = io.ReadFull(file, text)
	}
	dtype, shape := typeField.FindSubmatch(text), shapeField.FindSubmatch(text)
	if err != nil || length > maxHeaderBytes || dtype == nil || shape == nil {
		return failed("%s has a damaged header, or holds records instead of numbers", name)
	}
	header := Header{Type: string(dtype[1]), Fortran: fortranField.Match(text)}
	for _, field := range strings.FieldsFunc(string(shape[1]), func(r rune) bool { return r == ',' || r == ' ' || r == 'L' }) {
		extent, err := strconv.Atoi(field)
		if err != nil {
			return failed("%s has the impossible size (%s)", name, shape[1])
		}
		header.Shape = append(header.Shape, extent)
	}
	return New(name, header, file, size-int64(prefix)-int64(length))
}

// New returns the array whose values are the size bytes of data.
func New(name string, header Header, data io.Reader, size int64) *Array {
	parts := typeParts.FindStringSubmatch(header.Type)
	if parts == nil {
		return failed("%s has type %q; save it as integers or floats", name, header.Type)
	}
	a := &Array{Header: header, Name: name, kind: parts[2][0], swapped: parts[1] == ">"}
	a.size, _ = strconv.Atoi(parts[2][1:])
	if a.kind == 'U' {
		a.size *= 4
	}
	count := 1.0 // a float cannot overflow, and is exact for any real file
	for _, extent := range header.Shape {
		if extent < 0 {
			count = math.NaN()
		}
		count *= float64(extent)
	}
	if claimed := count * float64(a.size); claimed != float64(size) || a.size == 0 || count >= math.MaxInt {
		return failed("%s has the wrong size: its shape %v takes %.0f bytes, but it holds %d", name, header.Shape, claimed, size)
	}
	a.Len = int(count)
	a.reader = bufio.NewReaderSize(data, bufferBytes)
	return a
}

// Text reports whether the array holds strings.
func (a *Array) Text() bool { return a.kind == 'U' || a.kind == 'S' }

// Boolean reports whether the array holds truth values.
func (a *Array) Boolean() bool { return a.kind == 'b' }

// next returns the bytes of the next count values, little-endian. They last until the next read.
func (a *Array) next(count int) ([]byte, error) {
	scratch.Visit() // the values may be going to a file
	want := count * a.size
	a.done += count
	if a.done == a.Len {
		want++ // meeting the end makes a zip archive verify its checksum
	}
	raw, err := a.reader.Peek(want)
	if err != nil && (err != io.EOF || len(raw) < count*a.size) {
		return nil, fault.Inputf("%s is damaged or cut short: %w", a.Name, err)
	}
	raw = raw[:count*a.size]
	if a.swapped && a.kind != 'S' {
		unit := a.size
		if a.kind == 'U' {
			unit = 4
		}
		for value := range slices.Chunk(raw, unit) {
			slices.Reverse(value)
		}
	}
	_, err = a.reader.Discard(len(raw))
	return raw, err
}

// Strings returns all the values of an array of text.
func (a *Array) Strings() ([]string, error) {
	var texts []string
	for range a.Len {
		raw, err := a.next(1)
		if err != nil {
			return nil, err
		}
		text := string(raw)
		if a.kind == 'U' {
			var runes []rune
			for code := range slices.Chunk(raw, 4) {
				runes = append(runes, rune(binary.LittleEndian.Uint32(code)))
			}
			text = string(runes)
		}
		texts = append(texts, strings.TrimRight(text, "\x00"))
	}
	return texts, a.Err
}

// Float32s fills values with the next ones of the array.
func (a *Array) Float32s(values []float32) error { return fill(a, values) }

// Float64s fills values with the next ones of the array.
func (a *Array) Float64s(values []float64) error { return fill(a, values) }

func fill[T float32 | float64](a *Array, values []T) error {
	for part := range slices.Chunk(values, batch) {
		if err := read(a, part); err != nil {
			return err
		}
	}
	return a.Err
}

// Indices fills values with the next ones of the array, which must be whole
// numbers from 0 to limit-1.
func (a *Array) Indices(values []int32, limit int) error {
	if a.decoded == nil {
		a.decoded = make([]float64, batch)
	}
	for part := range slices.Chunk(values, batch) {
		decoded := a.decoded[:len(part)]
		if err := read(a, decoded); err != nil {
			return err
		}
		for i, value := range decoded {
			part[i] = int32(value)
			if float64(part[i]) != value || uint(part[i]) >= uint(limit) {
				return fault.Inputf("%s entry %d: %s is not a whole number from 0 to %d",
					a.Name, a.done-len(part)+i, strconv.FormatFloat(value, 'f', -1, 64), limit-1)
			}
		}
	}
	return a.Err
}

func read[T float32 | float64](a *Array, values []T) error {
	if a.Text() {
		return fault.Inputf("%s holds text; save it as integers or floats", a.Name)
	}
	raw, err := a.next(len(values))
	if err != nil {
		return err
	}
	order := binary.LittleEndian
	switch {
	case a.kind == 'f' && a.size == 4:
		for i := range values {
			values[i] = T(math.Float32frombits(order.Uint32(raw[4*i : 4*i+4])))
		}
	case a.kind == 'f' && a.size == 8:
		for i := range values {
			values[i] = T(math.Float64frombits(order.Uint64(raw[8*i : 8*i+8])))
		}
	case a.kind == 'i' && a.size == 8:
		for i := range values {
			values[i] = T(int64(order.Uint64(raw[8*i : 8*i+8])))
		}
	case a.kind == 'i' && a.size == 4:
		for i := range values {
			values[i] = T(int32(order.Uint32(raw[4*i : 4*i+4])))
		}
	default:
		for i := range values {
			values[i] = T(a.rare(raw[i*a.size : (i+1)*a.size]))
		}
	}
	return nil
}

// rare decodes one value of a type that has no loop of its own.
func (a *Array) rare(raw []byte) float64 {
	var bits uint64
	for i, b := range raw {
		bits |= uint64(b) << (8 * i)
	}
	switch a.kind {
	case 'f':
		return Half(uint16(bits))
	case 'i':
		unused := 64 - 8*a.size
		return float64(int64(bits<<unused) >> unused)
	default:
		return float64(bits)
	}
}

// Half decodes IEEE 754 binary16: a sign, 5 bits of exponent, 10 of fraction.
func Half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	var value float64
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent < 31:
		value = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		value = math.Inf(1)
	default:
		value = math.NaN()
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}

// Matrix returns the two extents of the array. A vector is one column.
func (a *Array) Matrix() (rows, cols int, err error) {
	switch len(a.Shape) {
	case 1:
		return a.Shape[0], 1, nil
	case 2:
		return a.Shape[0], a.Shape[1], nil
	}
	return 0, 0, a.WrongShape("a matrix")
}

// WrongShape returns the error for an array that does not have the wanted shape.
func (a *Array) WrongShape(format string, args ...any) error {
	return cmp.Or(a.Err, fault.Inputf("%s has shape %v; it should be %s", a.Name, a.Shape, fmt.Sprintf(format, args...)))
}
