package models_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

func marshal(t *testing.T, model *models.Model) []byte {
	content, err := model.Marshal()
	require.NoError(t, err)
	return content
}

func tiny() *models.Model {
	return modeltest.New(models.Spec{Architecture: "gcn", Features: 2, Classes: 2, Layers: 2, Hidden: 2, Norm: "batch"})
}

func TestAModelComesBackFromItsFile(t *testing.T) {
	modeltest.Each(t, 3, func(t *testing.T, model *models.Model, _ *rand.Rand) {
		model.Classes[0], model.Temperature, model.Threshold, model.Part = `"Zoë" <b>`, 1.3, 0.25, new(0)
		path := filepath.Join(t.TempDir(), "model.safetensors")
		require.NoError(t, model.Save(path))
		loaded, err := models.Load(path)
		require.NoError(t, err)
		require.Equal(t, model, loaded)
		require.Equal(t, marshal(t, model), marshal(t, loaded))
	})
}

func TestInt8MovesAWeightByAtMostHalfALevel(t *testing.T) {
	modeltest.Each(t, 3, func(t *testing.T, model *models.Model, _ *rand.Rand) {
		model.Int8 = true
		rounded, err := models.Unmarshal(marshal(t, model))
		require.NoError(t, err)
		for _, tensor := range model.Spec.Layout().Tensors {
			want, got := tensor.Span.In(model.Weights), tensor.Span.In(rounded.Weights)
			if tensor.Role != program.Matrix {
				require.Equal(t, want, got)
				continue
			}
			level := math.Max(float64(slices.Max(want)), -float64(slices.Min(want))) / 127
			require.InDeltaSlice(t, want, got, 0.501*level)
		}
	})
}

func TestInt8IsNearlyAQuarterOfTheSizeAndKeepsZeros(t *testing.T) {
	model := modeltest.New(models.Spec{Architecture: "gcn", Features: 1433, Classes: 7, Layers: 2, Hidden: 64, Norm: "none"})
	clear(model.Weights)
	exact := marshal(t, model)
	model.Int8 = true
	small := marshal(t, model)
	require.Greater(t, float64(len(exact))/float64(len(small)), 3.8)
	loaded, err := models.Unmarshal(small)
	require.NoError(t, err)
	require.Equal(t, model, loaded)
}

func TestNoDamagedFileLoadsAsAnotherModel(t *testing.T) {
	for _, rounded := range []bool{false, true} {
		model := tiny()
		model.Int8 = rounded
		content := marshal(t, model)
		want, err := models.Unmarshal(content)
		require.NoError(t, err)
		for at := range content {
			_, err := models.Unmarshal(content[:at])
			require.Error(t, err, "cut at %d", at)

			damaged := bytes.Clone(content)
			damaged[at] ^= 1 << (at % 8)
			if got, err := models.Unmarshal(damaged); err == nil {
				require.Equal(t, want, got, "a bit flipped at %d", at)
			}
		}
	}
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	content := marshal(t, tiny())
	changed := func(from, to string) []byte { return bytes.Replace(content, []byte(from), []byte(to), 1) }
	for cause, content := range map[string][]byte{
		"upgrade Kerf":           changed(`"kerf.version":"1"`, `"kerf.version":"9"`),
		"not a Kerf model":       changed("kerf.version", "some.version"),
		"checksum":               append(slices.Clone(content[:len(content)-1]), 0x7e),
		"3 classes and 2 names":  changed(`\"classes\":2`, `\"classes\":3`),
		"not a safetensors file": []byte("node,prediction\n"),
	} {
		path := filepath.Join(t.TempDir(), "model.safetensors")
		require.NoError(t, os.WriteFile(path, content, 0o666))
		_, err := models.Load(path)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, path)
		require.True(t, fault.IsInput(err))
	}
}

func TestADescriptionThatNoReaderWouldOpenIsNotWritten(t *testing.T) {
	spec := models.Spec{Architecture: "mlp", Features: 1, Classes: 1, Layers: 1, Hidden: 1, Norm: "none"}
	model := models.Model{Spec: spec, Weights: spec.Initial(0), Classes: []string{strings.Repeat("x", 100_000_000)}}
	_, err := model.Marshal()
	require.ErrorContains(t, err, "that safetensors allows")
}

func FuzzUnmarshal(f *testing.F) {
	stored, err := filepath.Glob("../cmd/coordinator/testdata/format2/*/*.safetensors")
	require.NoError(f, err)
	require.NotEmpty(f, stored)
	for _, path := range stored {
		content, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if model, err := models.Unmarshal(content); err == nil {
			require.Len(t, model.Weights, model.Spec.Layout().Size)
		}
	})
}
