package partition

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
)

func TestGlobalEdgesAreThoseOfTheView(t *testing.T) {
	edges := dataset.Pairs([2]int32{0, 1}, [2]int32{1, 2}, [2]int32{2, 3}, [2]int32{3, 0}, [2]int32{0, 2})
	graph, err := dataset.NewGraph(dataset.Dense(1, make([]float32, 4)), edges, true)
	require.NoError(t, err)
	graph.Classes, graph.Labels = []string{"a", "b"}, []int32{0, 1, 0, 1}
	graph.Splits = []dataset.Split{dataset.Train, dataset.Train, dataset.Validation, dataset.Test}
	alternate := func(context.Context, *dataset.Graph, Options) ([]int32, error) { return []int32{0, 1, 0, 1}, nil }
	folder, err := Create(t.Context(), t.TempDir(), graph, Options{K: 2}, alternate)
	require.NoError(t, err)

	sourcesIn := func(stage dataset.Stage) [][]int32 {
		sources := make([][]int32, graph.Nodes())
		for index := range folder.Parts {
			nodes, edges, err := folder.ReadGlobalEdges(index, View{Stage: stage, Inductive: true})
			require.NoError(t, err)
			for row, node := range nodes {
				sources[node] = append(sources[node], edges.SourcesOf(row)...)
			}
		}
		return sources
	}
	require.Equal(t, [][]int32{{3}, {0}, {0, 1}, {2}}, sourcesIn(dataset.Predicting))
	require.Equal(t, [][]int32{nil, {0}, {0, 1}, nil}, sourcesIn(dataset.Validating))
}
