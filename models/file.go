package models

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strconv"

	"github.com/nlpodyssey/safetensors"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// FormatVersion is the newest version of the model files that Save writes.
const FormatVersion = 2

// version returns the oldest format whose readers give the model's answers.
func (m *Model) version() int {
	if m.Encoding.NeedsFormat2() || m.Spec.Skip || m.Spec.Head || m.Spec.Schema.Typed() ||
		m.LabelType != dataset.ClassLabel || m.ReadsLabels() || m.Scaling.Curves != nil {
		return 2
	}
	return 1
}

// maxHeaderBytes is the most that a reader of safetensors accepts. No writer checks it.
const maxHeaderBytes = 100_000_000

// The keys of a model file's metadata.
const (
	versionKey  = "kerf.version"
	modelKey    = "kerf.model"
	checksumKey = "kerf.checksum"
)

// Save writes the model as a safetensors file, which appears atomically.
func (m *Model) Save(path string) error {
	content, err := m.Marshal()
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return runfolder.WriteBytes(path, content)
}

// Load reads a model that Save wrote.
func Load(path string) (*Model, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Inputf("model: %w", err)
	}
	model, err := Unmarshal(content)
	if err != nil {
		return nil, fault.Inputf("%s: %w", path, err)
	}
	return model, nil
}

// Marshal returns the content of the model's file.
func (m *Model) Marshal() ([]byte, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	layout := m.Spec.Layout()
	if len(m.Weights) != layout.Size {
		return nil, fmt.Errorf("the model has %d weights and its architecture %d", len(m.Weights), layout.Size)
	}
	description, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	checksum := crc32.ChecksumIEEE(description)
	views := make(map[string]view, len(layout.Tensors))
	for _, tensor := range layout.Tensors {
		data := m.encode(tensor)
		for i, entry := range m.entries(tensor) {
			views[entry.name] = view{entry, data[i]}
			checksum = crc32.Update(checksum, crc32.IEEETable, data[i])
		}
	}
	content, err := safetensors.Serialize(views, map[string]string{
		"format":    "pt",
		versionKey:  strconv.Itoa(m.version()),
		modelKey:    string(description),
		checksumKey: fmt.Sprintf("%08x", checksum),
	})
	if err == nil && binary.LittleEndian.Uint64(content) > maxHeaderBytes {
		return nil, fault.Inputf("the model's classes, categories and scaling take more than the %d bytes that safetensors allows; "+
			"use fewer features, or --feature-norm none", maxHeaderBytes)
	}
	return content, err
}

// Unmarshal is Load for a file in memory, such as an embedded one.
func Unmarshal(content []byte) (*Model, error) {
	_, header, err := safetensors.ReadMetadata(content)
	if err != nil {
		return nil, fmt.Errorf("not a safetensors file, or a damaged one: %w", err)
	}
	metadata := header.Metadata()
	model, err := describe(metadata)
	if err != nil {
		return nil, err
	}
	file, err := safetensors.Deserialize(content)
	if err != nil {
		return nil, err
	}
	layout := model.Spec.Layout()
	if layout.Size > len(content) {
		return nil, errDamaged
	}
	model.Weights = make([]float32, layout.Size)
	checksum := crc32.ChecksumIEEE([]byte(metadata[modelKey]))
	for _, tensor := range layout.Tensors {
		var data [][]byte
		for _, entry := range model.entries(tensor) {
			stored, found := file.Tensor(entry.name)
			if !found || stored.DType() != entry.dtype || !slices.Equal(stored.Shape(), entry.shape) {
				return nil, fmt.Errorf("the file is damaged: it has no %s tensor %s of shape %v", entry.dtype, entry.name, entry.shape)
			}
			data, checksum = append(data, stored.Data()), crc32.Update(checksum, crc32.IEEETable, stored.Data())
		}
		model.decode(tensor, data)
	}
	if fmt.Sprintf("%08x", checksum) != metadata[checksumKey] {
		return nil, errDamaged
	}
	return model, nil
}

var errDamaged = errors.New("the file is damaged: its content does not match its checksum")

// describe returns the model that a file's metadata describes, without weights.
func describe(metadata map[string]string) (*Model, error) {
	switch version := metadata[versionKey]; version {
	case "1", strconv.Itoa(FormatVersion):
	case "":
		return nil, errors.New("not a Kerf model: its metadata names no architecture")
	default:
		return nil, fmt.Errorf("model format %q is newer than this Kerf, which reads format %d: upgrade Kerf", version, FormatVersion)
	}
	model := new(Model)
	if err := json.Unmarshal([]byte(metadata[modelKey]), model); err != nil {
		return nil, fmt.Errorf("the model's description is damaged: %w", err)
	}
	return model, model.validate()
}

// entry is one tensor of a file.
type entry struct {
	name  string
	dtype safetensors.DType
	shape []uint64
}

// view implements safetensors.View. The library's own cannot hold a scalar.
type view struct {
	entry
	data []byte
}

func (v view) DType() safetensors.DType { return v.dtype }
func (v view) Shape() []uint64          { return v.shape }
func (v view) Data() []byte             { return v.data }
func (v view) DataLen() uint64          { return uint64(len(v.data)) }

func (m *Model) rounds(t program.Tensor) bool { return m.Int8 && t.Role == program.Matrix }

// entries returns what the file holds for a tensor.
func (m *Model) entries(t program.Tensor) []entry {
	shape := make([]uint64, len(t.Shape))
	for i, size := range t.Shape {
		shape[i] = uint64(size)
	}
	switch {
	case m.rounds(t):
		return []entry{{t.Name, safetensors.I8, shape}, {t.Name + scaleSuffix, safetensors.F32, shape[:1]}}
	case t.Role == program.Counter:
		return []entry{{t.Name, safetensors.I64, shape}}
	}
	return []entry{{t.Name, safetensors.F32, shape}}
}

// encode returns the bytes of a tensor's entries.
func (m *Model) encode(t program.Tensor) [][]byte {
	if t.Role == program.Counter {
		return [][]byte{make([]byte, safetensors.I64.Size())}
	}
	values := make([]float32, t.Count())
	for i, value := range t.Span.In(m.Weights) {
		values[t.Position(i)] = value
	}
	if m.rounds(t) {
		levels, scales := quantise(values, t.Shape[0])
		return [][]byte{levels, bytesOf(scales)}
	}
	return [][]byte{bytesOf(values)}
}

// decode undoes encode.
func (m *Model) decode(t program.Tensor, data [][]byte) {
	values := floatsOf(data[len(data)-1])
	if m.rounds(t) {
		values = dequantise(data[0], values)
	}
	held := t.Span.In(m.Weights)
	for i := range held {
		held[i] = values[t.Position(i)]
	}
}

func bytesOf(values []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for other types
	return data
}

func floatsOf(data []byte) []float32 {
	values := make([]float32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, values) // fails only when data is short
	return values
}
