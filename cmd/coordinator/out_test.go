package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func TestOutReplacesNoFileOfARun(t *testing.T) {
	run := train(t, "--k 2 --epochs 2 --student-epochs 2")
	files := 0
	require.NoError(t, filepath.WalkDir(run.String(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		table := predict.Table{Source: predict.Source{Model: run.Model(runfolder.Student)}, Out: path}
		require.ErrorContains(t, table.Write(t.Context(), io.Discard, io.Discard), "that Kerf keeps", "list it in runfolder/records.go")
		require.ErrorContains(t, writer(exportEndings, run.Folder)(path, nil), "that Kerf keeps")
		return nil
	}))
	require.Greater(t, files, 10)

	own := predict.Table{Source: predict.Source{Model: run.Model(runfolder.Student)}, Out: string(run.path("answers.csv"))}
	for range 2 {
		require.NoError(t, own.Write(t.Context(), io.Discard, io.Discard))
	}
	link := runfolder.Folder(filepath.Join(t.TempDir(), "page.html"))
	require.NoError(t, os.Link(string(run.path("summary.json")), string(link)))
	command(t, "report", run, "--out", link).ends(fault.BadInput).says("that Kerf keeps")
	command(t, "report", run).ends(fault.Done)
}

func TestAnExportKeepsTheGraphThatItsRunRead(t *testing.T) {
	graph := write(t, "people.gexf", "kept")
	run := runfolder.Folder(filepath.Dir(string(write(t, "config.yaml", "dataset: "+string(graph)))))
	require.ErrorContains(t, writer(exportEndings, run)(string(graph), nil), "one of the inputs")
}
