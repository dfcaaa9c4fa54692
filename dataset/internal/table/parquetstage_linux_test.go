package table

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/scratch/scratchtest"
)

func TestStagedLeavesGiveTheSameCells(t *testing.T) {
	type row struct {
		ID      int64     `parquet:"id"`
		Amount  *float32  `parquet:"amount,optional"`
		Flag    bool      `parquet:"flag"`
		City    string    `parquet:"city,dict"`
		Note    string    `parquet:"note,plain"`
		Comment string    `parquet:"comment,plain"`
		Key     [3]byte   `parquet:"key"`
		Vector  []float64 `parquet:"vector,list"`
	}
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]row, 100)
	for i := range rows {
		long := strings.Repeat(fmt.Sprint(i%10), 30_000)
		rows[i] = row{ID: int64(i), Flag: i%3 == 0, City: "Lyon"[:i%5], Note: long, Comment: long[i:], Key: [3]byte{byte(i)}}
		if i%4 > 0 {
			rows[i].Amount = new(random.Float32())
		}
		for range random.IntN(4) * 50 {
			rows[i].Vector = append(rows[i].Vector, random.NormFloat64())
		}
	}
	path := filepath.Join(t.TempDir(), "nodes.parquet")
	require.NoError(t, parquet.WriteFile(path, rows, parquet.MaxRowsPerRowGroup(45)))
	staged := func() bool {
		file, err := os.Open(path)
		require.NoError(t, err)
		defer file.Close()
		info, err := file.Stat()
		require.NoError(t, err)
		content, err := parquet.OpenFile(file, info.Size())
		require.NoError(t, err)
		return needsStaging(content)
	}
	require.False(t, staged())
	want := columnsOf(t, path)
	scratchtest.SpillAll(t)
	require.True(t, staged())
	require.Equal(t, want, columnsOf(t, path))
}
