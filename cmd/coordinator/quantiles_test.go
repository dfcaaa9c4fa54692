package main

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// The class is the column's order of magnitude, which standardising crowds into one point for two of the three.
func TestALongTailIsScaledByQuantileUnasked(t *testing.T) {
	data := villages{
		column: func(node int, random *rand.Rand) any { return math.Pow(1e-3, float64(node%3)+random.Float64()) },
		keep:   func(edge, _, _ int) bool { return edge < 20 },
	}.write(t)
	const flags = "--k 1 --layers 2 --epochs 60 --student none --baselines=false"
	r := train(t, tableFlags(data), flags)
	require.Contains(t, string(read(t, r.Config())), "feature-norm: quantile")
	require.Contains(t, string(read(t, r.Model(runfolder.Teacher))), `"kerf.version":"2"`)
	require.Greater(t, r.summary().Teacher.ValAccuracy, 0.9)
	require.Less(t, train(t, tableFlags(data), flags, "--feature-norm standard").summary().Teacher.ValAccuracy, 0.8)
	r.teacherRepeatedOn(predict.Source{Data: data})
	command(t, "export --format onnx", r, "--out", runfolder.Folder(filepath.Join(t.TempDir(), "model.onnx"))).ends(fault.Done)
}
