package outfile

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func answers(w io.Writer) error {
	_, err := io.WriteString(w, "answers")
	return err
}

// workplace makes the working directory one with runs, inputs and links to them.
func workplace(t *testing.T) Guard {
	model, err := os.ReadFile("../../../models/testdata/student.safetensors")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	for _, name := range []string{
		"nodes.csv", "edges/day=1/part-0.csv", "elsewhere/part-1.csv", "cut/partition.json", "cut/part-1.zst",
		"run/config.yaml", "run/checkpoints/00000001.ckpt", "run/predictions.csv", "run/report.html", "run/parts/0/student.safetensors",
		"other/config.yaml", "other/summary.json", "sweep/sweep.jsonl", "sweep/sweep.csv", "project/config.yaml", "project/predictions.csv",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, []byte("kept"), 0o666))
	}
	require.NoError(t, os.WriteFile("copy.safetensors", model, 0o666))
	for link, target := range map[string]string{
		"to-nodes": "nodes.csv", "to-summary": "other/summary.json", "to-parts": "run/parts",
		"edges/day=2": "../elsewhere", "edges/circle": ".", "to-own": "project/predictions.csv",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	for link, target := range map[string]string{
		"hard-nodes": "nodes.csv", "hard-part": "edges/day=1/part-0.csv", "hard-record": "run/predictions.csv",
	} {
		require.NoError(t, os.Link(target, link))
	}
	return Guard{Inputs: []string{"to-nodes", "edges", "run/parts/0/student.safetensors"}, Wrote: Begins(regexp.MustCompile("^answers"))}
}

func TestInputsAndRecordsAreKeptUnderAnyName(t *testing.T) {
	guard := workplace(t)
	for cause, paths := range map[string][]string{
		"one of the inputs": {"nodes.csv", "to-nodes", "hard-nodes", "edges/day=1/part-0.csv", "hard-part", "elsewhere/part-1.csv"},
		"that Kerf keeps": {
			"run/predictions.csv", "run/report.html", "run/checkpoints/00000001.ckpt", "to-parts/0/student.safetensors",
			"to-parts/../predictions.csv", "hard-record", "to-summary", "sweep/sweep.csv", "cut/part-1.zst",
			"run/summary.json", // which would mark the run as finished
		},
		"a trained model": {"copy.safetensors"},
	} {
		for _, path := range paths {
			before, _ := os.ReadFile(path)
			err := guard.Write(path, answers)
			require.ErrorContains(t, err, cause, path)
			require.True(t, fault.IsInput(err))
			after, _ := os.ReadFile(path)
			require.Equal(t, before, after, path)
		}
	}
}

func TestNewFilesAndEarlierOutputMayBeWritten(t *testing.T) {
	guard := workplace(t)
	for _, path := range []string{"new.csv", "run/new.csv", "run/parts/0/new.csv", "cut/new.csv", "edges/new.csv", "to-own"} {
		for range 2 {
			require.NoError(t, guard.Write(path, answers))
		}
		require.True(t, guard.Wrote(path), path)
	}
	require.True(t, guard.Wrote("project/predictions.csv"), "a link is written through")
	require.NoError(t, guard.Write(os.DevNull, answers))
}
