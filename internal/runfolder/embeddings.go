package runfolder

import (
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// Embedding is a row of embeddings.parquet.
type Embedding struct {
	Node      string    `parquet:"node"`
	Embedding []float32 `parquet:"embedding,list"`
}

// Embeddings returns the path of the embeddings as "parquet" or "npy".
func (f Folder) Embeddings(format string) string { return f.join("embeddings." + format) }

// WriteEmbeddings writes the row of each node, of which there is at least one,
// as Parquet and as .npy. embedding_ids.csv names the rows of the latter.
func (f Folder) WriteEmbeddings(rows [][]float32, id func(node int) string) error {
	return errors.Join(
		WriteFile(f.Embeddings("parquet"), func(w io.Writer) error { return writeParquet(w, rows, id) }),
		WriteFile(f.Embeddings("npy"), func(w io.Writer) error { return writeNpy(w, rows) }),
		WriteFile(f.join("embedding_ids.csv"), func(w io.Writer) error {
			table := csv.NewWriter(w)
			_ = table.Write([]string{"node"}) // Error reports a failure
			for node := range rows {
				_ = table.Write([]string{spreadsheet.SafeCell(id(node))})
			}
			table.Flush()
			return table.Error()
		}))
}

func writeParquet(w io.Writer, rows [][]float32, id func(node int) string) error {
	const rowsPerGroup, rowsAtOnce = 1 << 16, 1 << 10 // a group is held in memory
	table := parquet.NewGenericWriter[Embedding](w, parquet.MaxRowsPerRowGroup(rowsPerGroup))
	var batch []Embedding
	for node, row := range rows {
		if batch = append(batch, Embedding{id(node), row}); len(batch) == rowsAtOnce || node == len(rows)-1 {
			if _, err := table.Write(batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return table.Close()
}

func writeNpy(w io.Writer, rows [][]float32) error {
	const headerLength = 128 - 10 // the values start at a multiple of 64
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", len(rows), len(rows[0]))
	_, err := fmt.Fprintf(w, "\x93NUMPY\x01\x00%c\x00%-*s\n", headerLength, headerLength-1, header)
	for node := 0; node < len(rows) && err == nil; node++ {
		err = binary.Write(w, binary.LittleEndian, rows[node])
	}
	return err
}
