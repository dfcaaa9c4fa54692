package export

import (
	"context"
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
	"github.com/kerf-gnn/kerf/partition"
)

// writeVectors writes, beside the ONNX file of a model that ranks, the terms of its scores that come from the graph.
func (r Request) writeVectors(ctx context.Context, s source, stdout io.Writer) error {
	scoring := s.model.Scoring
	if scoring.Rank == 0 {
		return nil
	}
	known, err := r.knownPairs(s.summary)
	if err != nil {
		return err
	}
	scorer, err := scoring.Scorer(ctx, known, kernel.Dense{})
	if err != nil {
		return err
	}
	write := func(end string, set graph.NodeSet, vector func(int32) []float32) error {
		rows := make([][]float32, set.Count)
		for node := range set.Count {
			rows[node] = vector(node)
		}
		id := func(node int) string { return known.ID(int(set.First) + node) }
		return r.Write(r.Out+"."+end+".parquet", func(w io.Writer) error { return runfolder.WriteEmbeddingTable(w, rows, id, !known.OneKind()) })
	}
	if err := write("sources", known.Sources, func(node int32) []float32 { return scorer.SourceVector(node, scoring.Blend) }); err != nil {
		return err
	}
	if err := write("targets", known.Targets, scorer.TargetVector); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "Wrote %[1]s.sources.parquet and %[1]s.targets.parquet: a pair's score is the product of its rows there, "+
		"plus %v times that of its outputs\n", r.Out, scoring.Learned)
	return err
}

// answeringParts opens the parts from which the run's written answers came.
func (r Request) answeringParts(summary *runfolder.Summary) (*partition.Folder, error) {
	if task.Of(summary.Task).Traits().HoldsOutEdges {
		return partition.Open(r.Run.EveryEdge())
	}
	return Parts(r.Run, summary)
}

func (r Request) knownPairs(summary *runfolder.Summary) (c ranking.Catalogue, err error) {
	folder, err := r.answeringParts(summary)
	if err != nil {
		return c, err
	}
	nodes, err := folder.ReadNodes()
	if err != nil {
		return c, err
	}
	var list dataset.Edges
	for index := range folder.Parts {
		targets, edges, err := folder.ReadGlobalEdges(index, partition.View{})
		if err != nil {
			return c, err
		}
		list.Weights = append(list.Weights, edges.Weights...)
		for row, target := range targets {
			for _, source := range edges.SourcesOf(row) {
				list.Add(source, target)
			}
		}
	}
	edges, _, err := dataset.NewAdjacency(folder.Graph.Nodes, list, true) // each is listed both ways already
	if err != nil {
		return c, err
	}
	ends := ranking.EndsOf(folder.Sets, folder.Graph.Nodes)
	return ranking.Catalogue{Ends: ends, Known: ends.Pairs(edges), ID: nodes.ID}, nil
}
