package predict

import (
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/scratch/scratchtest"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

func TestABudgetChangesNoAnswer(t *testing.T) {
	const nodes, edges = 20_000, 150_000
	for index, spec := range modeltest.Kinds {
		t.Run(modeltest.Name(spec), func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, uint64(index)))
			spec.Features, spec.Hidden, spec.Classes, spec.Layers, spec.Norm = 32, 24, 16, 2, "none"
			model := modeltest.New(spec)
			model.Scaling.Rows = index%2 == 0
			features, list := modeltest.Data(random, model, nodes)
			for range edges {
				list.Add(random.Int32N(nodes), random.Int32N(nodes))
			}
			graph, err := dataset.NewGraph(features, list, false)
			require.NoError(t, err)
			p := newPredictor(model, graph)
			want, err := p.logits(t.Context(), nil)
			require.NoError(t, err)

			scratchtest.SpillAll(t)
			got, err := p.logits(t.Context(), nil)
			require.NoError(t, err)
			require.True(t, scratch.InFile(got) && scratch.InFile(graph.Adjacency.Sources))
			if spec.Architecture == "gat" { // it adds up a sum for each window
				require.InDeltaSlice(t, want, got, 1e-5)
			} else {
				require.Equal(t, want, got)
			}

			for _, count := range []int{1, nodes / 4} { // the second reaches too far to be held
				ids := make([]string, count)
				for node := range ids {
					ids[node] = graph.ID(node)
				}
				some, err := p.logits(t.Context(), ids)
				require.NoError(t, err)
				require.InDeltaSlice(t, want[:count*spec.Classes], some, 1e-5)
			}
		})
	}
}

func TestABudgetInWhichNothingFitsIsRefused(t *testing.T) {
	source := people
	source.MemoryBudget = 1 << 20
	err := Table{Source: source}.Write(t.Context(), io.Discard, io.Discard)
	require.ErrorContains(t, err, "--memory-budget is 1")
	require.True(t, fault.IsInput(err))
}
