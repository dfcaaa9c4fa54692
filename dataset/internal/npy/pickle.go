package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Pickled is an array, a sparse matrix or a dictionary of lists from a Python
// pickle. Nothing in the pickle is run: a call is only written down.
type Pickled struct {
	name  string
	value *object
}

// object records how Python would have built a value.
type object struct {
	class string
	args  []any
	state any
	items types.Dict
}

func (o *object) Call(args ...any) (any, error)  { return &object{class: o.class, args: args}, nil }
func (o *object) PyNew(args ...any) (any, error) { return o.Call(args...) }
func (o *object) PySetState(state any) error     { o.state = state; return nil }
func (o *object) Set(key, value any)             { o.items.Set(key, value) }

func findClass(module, name string) (any, error) {
	library, _, _ := strings.Cut(module, ".")
	switch library + "." + name {
	case "numpy._reconstruct", "numpy._frombuffer", "numpy.ndarray", "numpy.dtype", "scipy.csr_matrix",
		"scipy.csr_array", "collections.defaultdict", "__builtin__.list", "_codecs.encode":
		return &object{class: name}, nil
	}
	return nil, fmt.Errorf("it names %s.%s, which is not plain data", module, name)
}

// Unpickle reads the pickle in data.
func Unpickle(name string, data []byte) (p Pickled, err error) {
	defer blame(name, &err)
	unpickler := pickle.NewUnpickler(&lengthGuard{Reader: bytes.NewReader(data)})
	unpickler.FindClass = findClass
	value, err := unpickler.Load()
	if err != nil {
		return p, fault.Inputf("%s is not a readable pickle: %w", name, err)
	}
	if dict, ok := value.(*types.Dict); ok {
		value = &object{items: *dict}
	}
	return Pickled{name, value.(*object)}, nil
}

// blame turns a panic into an error. A pickle's values may be of any type, so
// this file asserts the right one and lets a wrong one end the reading.
func blame(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = fault.Inputf("%s does not hold the data expected of it: %v", name, cause)
	}
}

// Array returns the pickled array.
func (p Pickled) Array() (a *Array) {
	a = new(Array)
	defer blame(p.name, &a.Err)
	var shape, dtype, data any
	var header Header
	if p.value.class == "_frombuffer" {
		args := p.value.args
		data, dtype, shape, header.Fortran = args[0], args[1], args[2], args[3] == "F"
	} else {
		state := *p.value.state.(*types.Tuple)
		shape, dtype, header.Fortran, data = state[1], state[2], state[3].(bool), state[4]
	}
	header.Shape = integers(*shape.(*types.Tuple))
	header.Type = dtype.(*object).state.(*types.Tuple).Get(1).(string) + dtype.(*object).args[0].(string)
	raw := rawBytes(data)
	return New(p.name, header, bytes.NewReader(raw), int64(len(raw)))
}

func rawBytes(data any) []byte {
	switch data := data.(type) {
	case string:
		return []byte(data)
	case *types.ByteArray:
		return *data
	case *object: // Python 3 spells bytes as Latin-1 text for Python 2
		var raw []byte
		for _, code := range data.args[0].(string) {
			raw = append(raw, byte(code))
		}
		return raw
	}
	return data.([]byte)
}

// Sparse returns the extents of the pickled matrix, and a way to open its indices, indptr and data.
func (p Pickled) Sparse() (rows, cols int, open func(key string) *Array, err error) {
	defer blame(p.name, &err)
	fields := p.value.state.(*types.Dict)
	shape := integers(*fields.MustGet("_shape").(*types.Tuple))
	return shape[0], shape[1], func(key string) *Array {
		field, _ := fields.Get(key)
		array, _ := field.(*object) // Array refuses nil
		return Pickled{p.name + ": " + key, array}.Array()
	}, nil
}

// Lists returns the keys and the values of the pickled dictionary of lists.
func (p Pickled) Lists() (keys []int, lists [][]int, err error) {
	defer blame(p.name, &err)
	for _, item := range p.value.items {
		keys = append(keys, item.Key.(int))
		lists = append(lists, integers(*item.Value.(*types.List)))
	}
	return keys, lists, nil
}

func integers(values []any) []int {
	numbers := make([]int, len(values))
	for i, value := range values {
		numbers[i] = value.(int)
	}
	return numbers
}

// lengthGuard refuses a length beyond the end of the pickle, which the
// unpickler would allocate before reading. A length is the read of 4 or 8
// bytes that follows one of a few opcodes.
type lengthGuard struct {
	*bytes.Reader
	opcode byte
}

const (
	frameOpcode    = 0x95
	lengthyOpcodes = "TXB\x8b\x8d\x8e\x96"
)

func (g *lengthGuard) ReadByte() (b byte, err error) {
	g.opcode, err = g.Reader.ReadByte()
	return g.opcode, err
}

func (g *lengthGuard) Read(buffer []byte) (int, error) {
	n, err := g.Reader.Read(buffer)
	opcode := g.opcode
	g.opcode = 0
	switch {
	case n == 1:
		g.opcode = buffer[0]
	case n == 8 && opcode == frameOpcode:
		clear(buffer) // a frame only buffers, and would hide its content from this guard
	case (n == 4 || n == 8) && strings.IndexByte(lengthyOpcodes, opcode) >= 0:
		var padded [8]byte
		copy(padded[:], buffer)
		if length := binary.LittleEndian.Uint64(padded[:]); length > uint64(g.Len()) {
			return 0, fmt.Errorf("it claims a size of %d bytes where %d are left", length, g.Len())
		}
	}
	return n, err
}
