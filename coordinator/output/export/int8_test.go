package export

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

func TestInt8NeedsNoParts(t *testing.T) {
	run, gone := runfolder.Folder(t.TempDir()), filepath.Join(t.TempDir(), "teacher", "partitions")
	spec := models.Spec{Architecture: "gcn", Features: 3, Classes: 2, Layers: 2, Hidden: 4, Norm: "none"}
	model := models.Model{Spec: spec, Weights: spec.Initial(0), Classes: []string{"a", "b"}}
	require.NoError(t, model.Save(run.Model(runfolder.Student)))
	summary := &runfolder.Summary{Teacher: &runfolder.Model{}, Student: &runfolder.Model{}}
	summary.Partition.Folder = gone
	require.NoError(t, run.WriteSummary(summary))

	var printed strings.Builder
	out := filepath.Join(t.TempDir(), "small.safetensors")
	require.NoError(t, Int8(t.Context(), Request{Run: run, Part: -1, Out: out, Write: runfolder.WriteFile}, &printed))
	require.Contains(t, printed.String(), "accuracy is not measured: "+gone)
	small, err := models.Load(out)
	require.NoError(t, err)
	require.True(t, small.Int8)
	require.InDeltaSlice(t, model.Weights, small.Weights, 0.01)
}
