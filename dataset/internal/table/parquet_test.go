package table

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// columnsOf returns each column's cells by its name.
func columnsOf(t *testing.T, path string) map[string][]string {
	table, err := Open(path, Hints{})
	require.NoError(t, err)
	defer table.Close()
	sheet, err := table.Load(t.Context(), 100)
	require.NoError(t, err)
	columns := map[string][]string{}
	for column, name := range sheet.Names {
		columns[name] = nil
		for row := range sheet.Rows() {
			columns[name] = append(columns[name], sheet.Cell(row, column))
		}
	}
	return columns
}

// testdata/write.py makes the files.
func TestParquetTypesAsPyArrowWritesThem(t *testing.T) {
	require.Equal(t, map[string][]string{
		"int8":         {"-128", "", "127"},
		"uint32":       {"4294967295", "", "0"},
		"float16":      {"1.5", "", "-0.25"},
		"decimal":      {"12.5", "", "-0.05"},
		"wide_decimal": {"7", "", "-100"},
		"date":         {"1969-12-31", "", "2024-02-29"},
		"timestamp":    {"1969-12-31T23:59:59.999999Z", "", "1970-01-01T00:00:01Z"},
		"time":         {"1.5", "", "86399"},
		"category":     {"é", "", "b"},
		"binary":       {"ff00", "", "ab"},
		"nothing":      {"", "", ""},
		"halves":       {"[0,1]", "[2,3]", "[4,5]"},
		"flags":        {"[1,0]", "", "[0,0]"},
		"nested":       {"[1,2,3,4]", "", ""},
		"order.item":   {"tea", "", "jam"},
		"order.from.x": {"1", "", "3"},
		"order.to.x":   {"2", "", "4"},
	}, columnsOf(t, "testdata/types.parquet"))
	require.Equal(t, map[string][]string{"source": nil, "target": nil}, columnsOf(t, "testdata/empty.parquet"))
}

func TestADamagedDictionaryFailsItsChecksum(t *testing.T) {
	type row struct {
		City string `parquet:"city,dict"`
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []row{{"Paris"}, {"Lyon"}, {"Nice"}, {"Metz"}}, parquet.MaxRowsPerRowGroup(2)))
	for _, city := range []string{"Paris", "Nice"} {
		damaged, path := bytes.Clone(file.Bytes()), filepath.Join(t.TempDir(), "nodes.parquet")
		damaged[bytes.Index(damaged, []byte(city))] ^= 1
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		table, err := Open(path, Hints{})
		require.NoError(t, err)
		_, err = table.Load(t.Context(), 100)
		table.Close()
		require.ErrorContains(t, err, "checksum mismatch", city)
	}
}

func FuzzParquet(f *testing.F) {
	names, err := filepath.Glob("testdata/*.parquet")
	require.NoError(f, err)
	for _, name := range names {
		content, err := os.ReadFile(name)
		require.NoError(f, err)
		f.Add(content)
	}
	path := filepath.Join(f.TempDir(), "nodes.parquet")
	f.Fuzz(func(t *testing.T, content []byte) {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		table, err := Open(path, Hints{})
		if err == nil {
			defer table.Close()
			_, err = table.Load(t.Context(), 100)
		}
		require.True(t, err == nil || fault.IsInput(err), err)
	})
}
