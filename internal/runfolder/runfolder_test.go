package runfolder

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestCreateTakesOnlyAnEmptyFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "run")
	_, err := Create(path)
	require.NoError(t, err)
	_, err = Create(path)
	require.True(t, fault.IsInput(err))
	_, err = Create(t.TempDir())
	require.NoError(t, err)
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o666))
	require.ErrorContains(t, WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<17))
		return errors.Join(err, io.ErrShortWrite)
	}), path)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "old", string(text))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestHalfALastLineIsDropped(t *testing.T) {
	metrics := Folder(t.TempDir()).Metrics()
	require.NoError(t, os.WriteFile(string(metrics), []byte("{\"epoch\":1}\n{\"epoch\":2,\"lo"), 0o666))
	kept, err := metrics.Read()
	require.NoError(t, err)
	appender, err := metrics.Open(kept)
	require.NoError(t, err)
	require.NoError(t, errors.Join(appender.Append(Epoch{Epoch: 2}), appender.Close()))
	all, err := metrics.Read()
	require.NoError(t, err)
	require.Equal(t, []Epoch{{Epoch: 1}, {Epoch: 2}}, all)
}

func TestPredictionsKeepTheUsersText(t *testing.T) {
	var rows []Prediction
	for part, text := range []string{"007", "Ann, \"Lee\"", "=1+1", "'quoted", "two\nlines", "-5"} {
		rows = append(rows, Prediction{Node: text, Part: part, Split: "val", Label: text, Teacher: text, Confidence: 0.75, Score: 1e-7})
	}
	folder := Folder(t.TempDir())
	require.NoError(t, folder.WritePredictions(slices.Values(rows), []string{"confidence", "score"}))
	text, err := os.ReadFile(folder.predictions())
	require.NoError(t, err)
	require.Contains(t, string(text), "\n'=1+1,2,val,'=1+1,'=1+1,,0.75,1e-07\n")

	var read []Prediction
	require.NoError(t, folder.ReadPredictions(func(row Prediction) error {
		read = append(read, row)
		return nil
	}))
	require.Equal(t, rows, read)
}
