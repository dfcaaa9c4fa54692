package export

import (
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

// writeGraphFeatures writes, beside an ONNX file, the features that each node of the run has from the edges.
func (r Request) writeGraphFeatures(s source, stdout io.Writer) error {
	width := s.model.Encoding.FromGraph().Width()
	if width == 0 {
		return nil
	}
	folder, err := Parts(r.Run, s.summary)
	if err != nil {
		return fault.Inputf("the model's last %d features are made from the edges, and the export takes them from the parts: %w", width, err)
	}
	nodes, err := folder.ReadNodes()
	if err != nil {
		return err
	}
	rows, row := make([][]float32, folder.Graph.Nodes), make([]float32, folder.Graph.Features)
	for index := range folder.Parts {
		part, err := partition.ReadPart(folder.PartPath(index))
		if err != nil {
			return err
		}
		for i, node := range part.Nodes {
			part.Features.CopyRow(row, i)
			rows[node] = append(rows[node], row[len(row)-width:]...)
		}
	}
	path := r.Out + ".parquet"
	err = r.Write(path, func(w io.Writer) error { return runfolder.WriteEmbeddingTable(w, rows, nodes.ID, folder.Sets != nil) })
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "Wrote each node's last %d features, which are made from the edges, to %s\n", width, path)
	return err
}
