package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

// A message is its format's fingerprint, then its fields in order: numbers as
// varints, and a length before each string and slice. A slice of fixed-width
// numbers is its memory as it lies (all supported hosts are little-endian),
// starting on a cache line, so that neither side copies it.
const alignment = 64

// ErrMalformed is wrapped by every error of Decode.
var ErrMalformed = errors.New("malformed message")

// Message is what Encode and Decode work on.
type Message interface{ Request | Reply }

// Encode returns pieces that make the message when joined. They share memory
// with its slices.
func Encode[M Message](message *M) [][]byte {
	var e encoder
	e.number(uint64(ThisVersion().Format))
	e.value(reflect.ValueOf(message).Elem())
	return append(e.pieces, e.open)
}

// Decode reads a message, whose slices then share memory with data.
func Decode[M Message](data []byte) (*M, error) {
	d := decoder{data: data}
	if format := d.number(); format != uint64(ThisVersion().Format) {
		return nil, fmt.Errorf("%w: protocol %08x, but this is %v", ErrMalformed, format, ThisVersion())
	}
	message := new(M)
	value := reflect.ValueOf(message).Elem()
	d.value(value)
	if d.broken || d.at != len(data) || kindsSet(value) != 1 {
		return nil, fmt.Errorf("%w of %d bytes", ErrMalformed, len(data))
	}
	return message, nil
}

func kindsSet(message reflect.Value) (count int) {
	for i := range message.NumField() {
		if field := message.Field(i); field.Kind() == reflect.Pointer && !field.IsNil() {
			count++
		}
	}
	return count
}

func fixedWidth(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Uint8, reflect.Int32, reflect.Uint32, reflect.Int64, reflect.Uint64, reflect.Float32, reflect.Float64:
		return true
	}
	return false
}

func memoryOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

func padding(offset int) int { return -offset & (alignment - 1) }

type encoder struct {
	pieces [][]byte
	closed int // bytes in pieces
	open   []byte
}

func (e *encoder) number(n uint64) { e.open = binary.AppendUvarint(e.open, n) }

func (e *encoder) flag(set bool) bool {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
	return set
}

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		e.number(uint64(v.Int()))
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case kind == reflect.Bool:
		e.flag(v.Bool())
	case kind == reflect.String:
		e.number(uint64(v.Len()))
		e.open = append(e.open, v.String()...)
	case kind == reflect.Pointer:
		if e.flag(!v.IsNil()) {
			e.value(v.Elem())
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			e.value(v.Field(i))
		}
	case kind == reflect.Slice:
		e.slice(v)
	default:
		panic(fmt.Sprintf("protocol: a message holds a %v", v.Type()))
	}
}

func (e *encoder) slice(v reflect.Value) {
	e.number(uint64(v.Len()))
	if v.Len() == 0 || !fixedWidth(v.Type().Elem()) {
		for i := range v.Len() {
			e.value(v.Index(i))
		}
		return
	}
	e.open = append(e.open, make([]byte, padding(e.closed+len(e.open)))...)
	memory := memoryOf(v)
	e.pieces = append(e.pieces, e.open, memory)
	e.closed += len(e.open) + len(memory)
	e.open = nil
}

// A broken decoder reads zeros, which end every loop.
type decoder struct {
	data   []byte
	at     int
	broken bool
}

// require reports whether the message is still whole: one failure breaks it for good.
func (d *decoder) require(met bool) bool {
	d.broken = d.broken || !met
	return !d.broken
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data[d.at:])
	if !d.require(size > 0) {
		return 0
	}
	d.at += size
	return n
}

// length reads a count of things that take at least a byte each.
func (d *decoder) length() int {
	n := d.number()
	if !d.require(n <= uint64(len(d.data)-d.at)) {
		return 0
	}
	return int(n)
}

func (d *decoder) take(size int) []byte {
	if !d.require(size <= len(d.data)-d.at) {
		return nil
	}
	d.at += size
	return d.data[d.at-size : d.at]
}

func (d *decoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(int64(d.number()))
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.number()))
	case kind == reflect.Bool:
		v.SetBool(d.number() != 0)
	case kind == reflect.String:
		v.SetString(string(d.take(d.length())))
	case kind == reflect.Pointer:
		if d.number() != 0 {
			v.Set(reflect.New(v.Type().Elem()))
			d.value(v.Elem())
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			d.value(v.Field(i))
		}
	case kind == reflect.Slice:
		d.slice(v)
	}
}

func (d *decoder) slice(v reflect.Value) {
	length, element := d.length(), v.Type().Elem()
	if length == 0 {
		return
	}
	if !fixedWidth(element) {
		for i := 0; i < length && !d.broken; i++ {
			v.Grow(1)
			v.SetLen(i + 1)
			d.value(v.Index(i))
		}
		return
	}
	d.take(padding(d.at))
	memory := d.take(length * int(element.Size()))
	if d.broken {
		return
	}
	if start := unsafe.Pointer(&memory[0]); uintptr(start)%element.Size() == 0 {
		v.Set(reflect.SliceAt(element, start, length))
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), length, length))
	copy(memoryOf(v), memory)
}
