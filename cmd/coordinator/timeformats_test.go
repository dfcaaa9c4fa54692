package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func timedSample(t *testing.T, folder string) (source predict.Source, parts runfolder.Folder) {
	dir, err := filepath.Abs(folder)
	require.NoError(t, err)
	data := dataset.Options{Nodes: format1 + "timed/nodes.csv", Edges: format1 + "timed/edges.csv"}
	return predict.Source{Model: dir + "/teacher.safetensors", Data: data}, runfolder.Folder(dir + "/partitions")
}

func TestAFormat1SplitByTimeKeepsItsMeaning(t *testing.T) {
	source, parts := timedSample(t, format1+"timed")
	sameAnswers(t, "timed/teacher-every-edge.csv", predicted(t, source))
	source.Data.TimeColumn = "joined"
	sameAnswers(t, "timed/teacher.csv", predicted(t, source))

	run := train(t, "--hidden 4 --norm batch --epochs 20 --student none --partitions", parts)
	source.Model = run.Model(runfolder.Teacher)
	sameAnswers(t, "timed/teacher.csv", predicted(t, source))
	require.Contains(t, strings.Join(run.summary().Warnings, "\n"), "the scores are too high")
}

func TestAFormat2ModelAndItsPartsKeepTheirTimes(t *testing.T) {
	source, parts := timedSample(t, "testdata/format2/timed")
	const answers = "../format2/timed/teacher.csv"
	sameAnswers(t, answers, predicted(t, source))

	run := train(t, "--hidden 4 --epochs 20 --student none --partitions", parts)
	source.Model = run.Model(runfolder.Teacher)
	require.Contains(t, string(read(t, source.Model)), `"kerf.version":"2"`)
	require.Len(t, predicted(t, source), 40)
}
