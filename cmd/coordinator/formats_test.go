package main

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// format1 holds what the first release wrote, and users still have. Never write it anew.
const format1 = "testdata/format1/"

// sameAnswers compares rows of predict with a stored table of them.
func sameAnswers(t *testing.T, name string, got [][]string) {
	file, err := os.Open(format1 + name)
	require.NoError(t, err)
	defer file.Close()
	want, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	require.Len(t, got, len(want)-1)
	for i, row := range want[1:] {
		require.Equal(t, row[:2], got[i][:2])
		stored, _ := strconv.ParseFloat(row[2], 32)
		confidence, err := strconv.ParseFloat(got[i][2], 32)
		require.NoError(t, err)
		require.InDelta(t, stored, confidence, 1e-4, row[0])
	}
}

var format1Data = dataset.Options{Nodes: format1 + "nodes.csv", Edges: format1 + "edges.csv"}

func TestModelsOfFormat1StillAnswer(t *testing.T) {
	for _, name := range []string{"teacher", "teacher-int8", "student"} {
		sameAnswers(t, name+".csv", predicted(t, predict.Source{Model: format1 + name + ".safetensors", Data: format1Data}))
	}
}

func TestPartsOfFormat1StillOpen(t *testing.T) {
	dir, err := filepath.Abs(format1 + "run/partitions")
	require.NoError(t, err)
	parts, err := partition.Open(dir)
	require.NoError(t, err)
	sameAnswers(t, "part-1.csv", predicted(t, predict.Source{Model: format1 + "teacher.safetensors", Part: parts.PartPath(1)}))

	r := train(t, "--epochs 2 --student none --partitions", runfolder.Folder(dir))
	require.Len(t, r.predictions(), 48)
}

func TestACheckpointOfFormat1StillResumes(t *testing.T) {
	r := newResult(t)
	require.NoError(t, os.CopyFS(r.String(), os.DirFS(format1+"run")))
	before := len(r.epochs(runfolder.Teacher)) + len(r.epochs(runfolder.Student))
	command(t, "resume", r).ends(fault.Done).says("resuming after " + strconv.Itoa(before) + " epochs")
	require.Len(t, r.epochs(runfolder.Student), 30)
	sameAnswers(t, "teacher.csv", predicted(t, predict.Source{Model: r.Model(runfolder.Teacher), Data: format1Data}))
	sameAnswers(t, "student.csv", predicted(t, predict.Source{Model: r.Model(runfolder.Student), Data: format1Data}))
}

func TestAPartWithAnotherEncodingIsRefused(t *testing.T) {
	model, err := models.Load(format1 + "teacher.safetensors")
	require.NoError(t, err)
	model.Encoding.Columns[0].Name += " of another table"
	path := filepath.Join(t.TempDir(), "other.safetensors")
	require.NoError(t, model.Save(path))
	table := predict.Table{Source: predict.Source{Model: path, Part: format1 + "run/partitions/part-1.zst"}}
	require.ErrorContains(t, table.Write(t.Context(), io.Discard, io.Discard), "encoded differently")
}
