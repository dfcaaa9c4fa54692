package engine

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// BenchmarkStep is for profiles of one worker, on the graph that KERF_BENCH_GRAPH names or the demo graph.
func BenchmarkStep(b *testing.B) {
	graph, err := dataset.Load(b.Context(), dataset.Options{Dataset: os.Getenv("KERF_BENCH_GRAPH")})
	require.NoError(b, err)
	for _, kind := range kinds {
		b.Run(modeltest.Name(kind), func(b *testing.B) {
			kind.Options = strings.Replace(kind.Options, `"heads":2`, `"heads":4`, 1)
			spec := sized(kind, graph.Features.Cols, 256, len(graph.Classes), 3, "batch")
			m := whole(b, graph, protocol.Assignment{Model: spec, Dropout: models.Dropout{Hidden: 0.5}})
			step := protocol.Step{Weights: spec.Initial(0)}
			m.step(step)
			for b.Loop() {
				m.step(step)
			}
		})
	}
}
