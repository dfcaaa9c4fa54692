package models

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/google/renameio/v2/maybe"
	"github.com/nlpodyssey/safetensors"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// FormatVersion is the version of the model files that Save writes.
const FormatVersion = 1

// The keys of a model file's metadata.
const (
	versionKey  = "kerf.version"
	modelKey    = "kerf.model"
	checksumKey = "kerf.checksum"
)

// Save writes the model as a safetensors file, which appears atomically.
func (m *Model) Save(path string) error {
	content, err := m.marshal()
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return maybe.WriteFile(path, content, 0o644)
}

// Load reads a model that Save wrote.
func Load(path string) (*Model, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Inputf("model: %w", err)
	}
	model, err := unmarshal(content)
	if err != nil {
		return nil, fault.Inputf("%s: %w", path, err)
	}
	return model, nil
}

func (m *Model) marshal() ([]byte, error) {
	layout := m.Spec.Layout()
	if len(m.Weights) != layout.Size {
		return nil, fmt.Errorf("the model has %d weights and its architecture %d", len(m.Weights), layout.Size)
	}
	description, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	checksum := crc32.ChecksumIEEE(description)
	views := make(map[string]safetensors.TensorView, len(layout.Tensors))
	for _, tensor := range layout.Tensors {
		data := make([]byte, tensor.count()*int64(tensor.dtype().Size()))
		held := tensor.Span.In(m.Weights)
		for i, value := range held {
			binary.LittleEndian.PutUint32(data[4*tensor.position(i):], math.Float32bits(value))
		}
		if views[tensor.Name], err = safetensors.NewTensorView(tensor.dtype(), tensor.fileShape(), data); err != nil {
			return nil, err
		}
		checksum = crc32.Update(checksum, crc32.IEEETable, data)
	}
	return safetensors.Serialize(views, map[string]string{
		"format":    "pt",
		versionKey:  strconv.Itoa(FormatVersion),
		modelKey:    string(description),
		checksumKey: fmt.Sprintf("%08x", checksum),
	})
}

func unmarshal(content []byte) (*Model, error) {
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
		view, found := file.Tensor(tensor.Name)
		if !found || view.DType() != tensor.dtype() || !slices.Equal(view.Shape(), tensor.fileShape()) {
			return nil, fmt.Errorf("no %s tensor %s of shape %v", tensor.dtype(), tensor.Name, tensor.Shape)
		}
		held, data := tensor.Span.In(model.Weights), view.Data()
		for i := range held {
			held[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*tensor.position(i):]))
		}
		checksum = crc32.Update(checksum, crc32.IEEETable, data)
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
	case strconv.Itoa(FormatVersion):
	case "":
		return nil, errors.New("not a Kerf model: its metadata names no architecture")
	default:
		return nil, fmt.Errorf("model format %q is newer than this Kerf, which reads format %d: upgrade Kerf", version, FormatVersion)
	}
	model := new(Model)
	if err := json.Unmarshal([]byte(metadata[modelKey]), model); err != nil {
		return nil, fmt.Errorf("the model's description is damaged: %w", err)
	}
	return model, model.Spec.Validate()
}

func (t Tensor) dtype() safetensors.DType {
	if t.Role == Counter {
		return safetensors.I64
	}
	return safetensors.F32
}

func (t Tensor) fileShape() []uint64 {
	shape := make([]uint64, len(t.Shape))
	for i, size := range t.Shape {
		shape[i] = uint64(size)
	}
	return shape
}

// position returns where PyTorch keeps the i-th value that we hold.
func (t Tensor) position(i int) int {
	if t.Role != Matrix {
		return i
	}
	out, in := t.Shape[0], t.Shape[1]
	return i%out*in + i/out
}
