package export

import (
	"fmt"
	"io"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// madeFeatures returns how many of a model's features, the last, its user cannot make from one row of a table.
func madeFeatures(model *models.Model) int {
	if model.Encoding.OfRows() != nil {
		return model.Spec.Features
	}
	return model.Encoding.HistoryWidth() + model.Encoding.FromGraph().Width()
}

// writeGraphFeatures writes, beside an ONNX file, the features that each node of the run has from the edges.
// For the rows of a table of edges, it writes all that the ONNX graph takes.
func (r Request) writeGraphFeatures(s source, stdout io.Writer) error {
	width := madeFeatures(s.model)
	if width == 0 {
		return nil
	}
	folder, err := r.answeringParts(s.summary)
	if err != nil {
		return fault.Inputf("the model's last %d features are made from the edges, and the export takes them from the parts: %w", width, err)
	}
	nodes, err := folder.ReadNodes()
	if err != nil {
		return err
	}
	rows, row := make([][]float32, folder.Graph.Nodes), make([]float32, folder.Graph.Features)
	sources := make([][]int32, len(rows))
	for index := range folder.Parts {
		part, err := partition.ReadPart(folder.PartPath(index))
		if err != nil {
			return err
		}
		numbers := slices.Concat(part.Nodes, part.Halo)
		for i, node := range part.Nodes {
			if folder.Graph.Rows {
				sources[node] = graph.Pick(numbers, part.Adjacency.SourcesOf(i))
			}
			part.Features.CopyRow(row, i)
			rows[node] = append(rows[node], row[len(row)-width:]...)
		}
	}
	path, content := r.Out+".parquet", fmt.Sprintf("each node's last %d features, which are made from the edges,", width)
	write := func(w io.Writer) error { return runfolder.WriteEmbeddingTable(w, rows, nodes.ID, folder.Sets != nil) }
	if folder.Graph.Rows {
		content = "each row's features and sources"
		write = func(w io.Writer) error { return runfolder.WriteRowInputs(w, rows, sources, nodes.ID) }
	}
	if err := r.Write(path, write); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "Wrote %s to %s\n", content, path)
	return err
}
