package capacity

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
)

func TestACardGivesUpFeaturesBeforeEdges(t *testing.T) {
	const nodes, width, gib = 1 << 20, 1024, 1 << 30 // 4 GiB of features and 1 GiB of edges
	model := models.Spec{Architecture: "gcn", Features: width, Hidden: 16, Classes: 4, Layers: 2, Norm: "none"}
	job := Job{
		Assignment: protocol.Assignment{Model: model, Fanout: []int{5}, BatchSize: 100},
		Graph:      dataset.Summary{Nodes: nodes, TrainNodes: nodes / 2, Features: width},
	}
	share := Share{Nodes: nodes, Edges: 256 * nodes, FeatureValues: nodes * width, Parts: 1}
	for _, c := range []struct {
		card           int64
		featuresOnHost float64
		edgesOnHost    bool
	}{{8 * gib, 0, false}, {4 * gib, 0.5, false}, {3 * gib, 0.75, false}, {gib, 0.875, true}} {
		e := Fit(job, share, Site{Threads: 1, GPU: &protocol.GPU{Bytes: c.card}})
		require.Less(t, e.Device, c.card)
		require.Equal(t, c.featuresOnHost, e.Memory.FeaturesOnHost, c.card)
		require.Equal(t, c.edgesOnHost, e.Memory.EdgesOnHost, c.card)
	}
}
