//go:build kerfcuda

package worker_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/worker/internal/engine"
)

// BenchmarkStep is for profiles of one worker, on the graph that KERF_BENCH_GRAPH names or the demo graph.
func BenchmarkStep(b *testing.B) {
	graph, err := dataset.Load(b.Context(), dataset.Options{Dataset: os.Getenv("KERF_BENCH_GRAPH")})
	require.NoError(b, err)
	parts := []partition.Source{partition.Cut(graph, make([]int32, graph.Nodes()), 1, 0)}
	for _, spec := range kinds {
		b.Run(modeltest.Name(spec), func(b *testing.B) {
			spec.Features, spec.Hidden, spec.Classes, spec.Layers, spec.Norm = graph.Features.Cols, 256, len(graph.Classes), 3, "batch"
			exchanges, err := exchange.Group(1)
			require.NoError(b, err)
			d := open(b)
			host := engine.Host{Backend: d, Exchange: exchanges[0], Parts: parts}
			e, err := engine.Prepare(b.Context(), host, protocol.Assignment{Model: spec, Owners: []int32{0}, Dropout: models.Dropout{Hidden: 0.5}})
			require.NoError(b, err)
			defer e.Close()
			request := protocol.Step{Weights: spec.Initial(0)}
			step := func() {
				_, err := e.Step(b.Context(), request)
				require.NoError(b, err)
			}
			step()
			for b.Loop() {
				step()
			}
			_, peak := d.Held()
			b.ReportMetric(float64(peak>>20), "device-MiB")
		})
	}
}
