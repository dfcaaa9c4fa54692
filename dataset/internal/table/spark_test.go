package table

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
)

func TestSparkVectorsAreOneColumn(t *testing.T) {
	require.Equal(t, map[string][]string{
		"features": {"(4,[1,3],[0.5,2])", "[1,2,3,4]", "(4,[],[])", ""},
		"id":       {"a", "b", "c", "d"},
	}, columnsOf(t, "testdata/spark.parquet"))
}

func TestJoinedParquetFilesAreRefused(t *testing.T) {
	type row struct{ Source, Target string }
	fileOf := func(rows int, id string) []byte {
		var file bytes.Buffer
		filters := parquet.BloomFilters(parquet.SplitBlockFilter(10, "Source"))
		require.NoError(t, parquet.Write(&file, slices.Repeat([]row{{id, "b"}}, rows), filters))
		return file.Bytes()
	}
	small, large, path := fileOf(3, "PAR1PAR1"), fileOf(50_000, "abc"), filepath.Join(t.TempDir(), "edges.parquet")
	pyarrow, err := os.ReadFile("testdata/types.parquet")
	require.NoError(t, err)
	for _, files := range [][][]byte{{small, small}, {small, large}, {large, small}, {large, large, large}, {pyarrow, pyarrow}} {
		require.NoError(t, os.WriteFile(path, slices.Concat(files...), 0o600))
		_, err := Open(path, Hints{})
		require.ErrorContains(t, err, "several Parquet files joined")
	}
	require.NoError(t, os.WriteFile(path, small, 0o600))
	require.Len(t, columnsOf(t, path)["Source"], 3)
}
