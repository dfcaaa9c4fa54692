package runfolder

import (
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// Embedding is a row of embeddings.parquet.
type Embedding struct {
	Node      string    `parquet:"node"`
	Embedding []float32 `parquet:"embedding,list"`
}

// EmbeddingWithKind is one where there are several kinds of node.
type EmbeddingWithKind struct {
	Node      string    `parquet:"node"`
	Kind      string    `parquet:"kind"`
	Embedding []float32 `parquet:"embedding,list"`
}

// Embeddings returns the path of the embeddings as "parquet" or "npy".
func (f Folder) Embeddings(format string) string { return f.join("embeddings." + format) }

// WriteEmbeddings writes the row of each node, of which there is at least one,
// as Parquet and as .npy. embedding_ids.csv names the rows of the latter.
// With kinds, the ids are KIND:ID, and are written as two columns.
func (f Folder) WriteEmbeddings(rows [][]float32, id func(node int) string, kinds bool) error {
	return errors.Join(
		WriteFile(f.Embeddings("parquet"), func(w io.Writer) error { return WriteEmbeddingTable(w, rows, id, kinds) }),
		WriteFile(f.Embeddings("npy"), func(w io.Writer) error { return writeNpy(w, rows) }),
		WriteFile(f.join("embedding_ids.csv"), func(w io.Writer) error { return writeIDs(w, len(rows), id, kinds) }))
}

// WriteEmbeddingTable writes the row of each node as Parquet.
func WriteEmbeddingTable(w io.Writer, rows [][]float32, id func(node int) string, kinds bool) error {
	if !kinds {
		return writeParquet(w, len(rows), func(node int) Embedding { return Embedding{id(node), rows[node]} })
	}
	return writeParquet(w, len(rows), func(node int) EmbeddingWithKind {
		kind, own := graph.SplitID(id(node), kinds)
		return EmbeddingWithKind{own, kind, rows[node]}
	})
}

func writeIDs(w io.Writer, nodes int, id func(node int) string, kinds bool) error {
	table, record := csv.NewWriter(w), spreadsheet.NodeHeader(kinds)
	_ = table.Write(record) // Error reports a failure
	for node := range nodes {
		kind, own := graph.SplitID(id(node), kinds)
		_ = table.Write(spreadsheet.AppendNode(record[:0], kind, own))
	}
	table.Flush()
	return table.Error()
}

func writeParquet[Row any](w io.Writer, nodes int, row func(node int) Row) error {
	const rowsPerGroup, rowsAtOnce = 1 << 16, 1 << 10 // a group is held in memory
	table := parquet.NewGenericWriter[Row](w, parquet.MaxRowsPerRowGroup(rowsPerGroup))
	var batch []Row
	for node := range nodes {
		batch = append(batch, row(node))
		if len(batch) == rowsAtOnce || node == nodes-1 {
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
