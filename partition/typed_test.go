package partition

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// typedRows prints the features of each node of some types' matrices, in order.
func typedRows(first dataset.Features, others []dataset.Features) (rows []string) {
	for _, features := range append([]dataset.Features{first}, others...) {
		for row := range int32(features.Rows) {
			rows = append(rows, describeRow(&features, row))
		}
	}
	return rows
}

// typedEdges prints a row's incoming edges, in order. global names the sources.
func typedEdges(edges *dataset.Adjacency, row int, global func(int32) int32) (lines []string) {
	for edge := edges.Offsets[row]; edge < edges.Offsets[row+1]; edge++ {
		line := fmt.Sprint(global(edges.Sources[edge]), " by ", edges.Relations[edge])
		if edges.Weights != nil {
			line += fmt.Sprint(" weighs ", edges.Weights[edge])
		}
		lines = append(lines, line)
	}
	return lines
}

func TestStoredPartsKeepEachNodesTypeAndEachEdgesRelation(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		data, k := modeltest.TypedGraph(t, random, 2), 1+random.IntN(4)
		owners := make([]int32, data.Nodes())
		for node := range owners {
			owners[node] = random.Int32N(int32(k))
		}
		split := func(context.Context, *dataset.Graph, Options) ([]int32, error) { return owners, nil }
		created, err := Create(t.Context(), t.TempDir(), data, Options{K: k}, split)
		require.NoError(t, err)
		folder, err := Open(created.Dir)
		require.NoError(t, err)
		require.Equal(t, data.Schema, folder.Graph.Schema)

		view, rows := View{Stage: dataset.Predicting}, typedRows(data.Features, data.OtherFeatures)
		var held []Source
		for index := range k {
			view.Owners = append(view.Owners, int32(index%2))
			if index%2 == 0 {
				held = append(held, Path(folder.PartPath(index)))
			}
			stored, err := ReadPart(folder.PartPath(index))
			require.NoError(t, err)
			cut := Cut(data, owners, k, index)
			require.Equal(t, typedRows(cut.Features, cut.OtherFeatures), typedRows(stored.Features, stored.OtherFeatures))
		}

		local, err := Join(held, view)
		require.NoError(t, err)
		joined, sources := typedRows(local.Features, local.OtherFeatures), slices.Concat(local.Nodes, local.Halo)
		require.Len(t, joined, len(local.Nodes))
		for row, node := range local.Nodes {
			require.Equal(t, rows[node], joined[row])
			require.Equal(t,
				typedEdges(&data.Adjacency, int(node), func(source int32) int32 { return source }),
				typedEdges(&local.Adjacency, row, func(source int32) int32 { return sources[source] }))
		}
	}
}
