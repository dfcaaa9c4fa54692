package onnx

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Opset 18 is the first whose ScatterElements takes a maximum.
const (
	irVersion = 8
	opset     = 18
)

// The values of TensorProto.DataType and AttributeProto.AttributeType.
const (
	floatTensor, int64Tensor                      = 1, 7
	floatAttribute, intAttribute, stringAttribute = 1, 2, 3
)

// message is a protocol buffer. The comments name its fields as onnx.proto does.
type message []byte

func (m message) integer(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) float(field protowire.Number, value float32) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(value))
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

// Marshal returns the content of the .onnx file.
func (g *Graph) Marshal() []byte {
	graph := message{}.text(2, "kerf") // name
	for _, n := range g.nodes {
		graph = graph.bytes(1, n.encode()) // node
	}
	for _, c := range g.constants {
		graph = graph.bytes(5, c.encode()) // initializer
	}
	const input, output = 11, 12
	graph = graph.bytes(input, valueInfo(FeaturesName, floatTensor, free("N"), fixed(g.Features)))
	graph = graph.bytes(input, valueInfo(EdgesName, int64Tensor, fixed(2), free("E")))
	if g.Weighted {
		graph = graph.bytes(input, valueInfo(WeightsName, floatTensor, free("E")))
	}
	if g.Labels > 0 {
		graph = graph.bytes(input, valueInfo(LabelsName, floatTensor, free("N"), fixed(g.Labels)))
	}
	for _, name := range append(slices.Clone(g.Answers), LogitsName) {
		graph = graph.bytes(output, valueInfo(name, floatTensor, free("N"), fixed(g.Outputs)))
	}
	// ir_version, producer_name, graph, opset_import.version
	return message{}.integer(1, irVersion).text(2, "kerf").bytes(7, graph).bytes(8, message{}.integer(2, opset))
}

func (n *node) encode() message {
	var m message
	for _, input := range n.inputs {
		m = m.text(1, input) // input
	}
	m = m.text(2, n.output).text(3, n.output).text(4, n.op) // output, name, op_type
	for _, name := range slices.Sorted(maps.Keys(n.attributes)) {
		m = m.bytes(5, encodeAttribute(name, n.attributes[name])) // attribute
	}
	return m
}

func encodeAttribute(name string, value any) message {
	const kind = 20
	m := message{}.text(1, name) // name
	switch value := value.(type) {
	case float32:
		return m.float(2, value).integer(kind, floatAttribute) // f
	case int:
		return m.integer(3, value).integer(kind, intAttribute) // i
	}
	return m.text(4, value.(string)).integer(kind, stringAttribute) // s
}

func (c *constant) encode() message {
	var m message
	for _, size := range c.shape {
		m = m.integer(1, size) // dims
	}
	kind, values := floatTensor, any(c.floats)
	if c.floats == nil {
		kind, values = int64Tensor, c.integers
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for other types
	return m.integer(2, kind).text(8, c.name).bytes(9, raw)   // data_type, name, raw_data
}

func fixed(size int) message   { return message{}.integer(1, size) } // dim_value
func free(name string) message { return message{}.text(2, name) }    // dim_param

func valueInfo(name string, kind int, dimensions ...message) message {
	var shape message
	for _, dimension := range dimensions {
		shape = shape.bytes(1, dimension) // dim
	}
	tensorType := message{}.integer(1, kind).bytes(2, shape)                // elem_type, shape
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensorType)) // name, type.tensor_type
}
