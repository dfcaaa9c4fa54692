package coordinator

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

func TestTheBottleneckIsWhereTheTimeWent(t *testing.T) {
	type shares map[protocol.WorkerID]float64 // of a step, in which each worker computes
	for _, c := range []struct {
		workers     shares
		coordinator float64
		route       runfolder.Route
		cause       runfolder.Cause
		says        string
	}{
		{shares{"local-a": 0.9, "local-b": 0.4}, 0, "", runfolder.ByCompute, "90% of the time; more cores"},
		{shares{"local-a": 0.3, "local-b": 0.3}, 0.4, "", runfolder.ByCompute, "not more workers"},
		{shares{"x-a": 0.85, "y-a": 0.8}, 0.01, runfolder.Direct, runfolder.ByCompute, "85%"},
		{shares{"x-a": 0.5, "y-a": 0.45}, 0.1, runfolder.Direct, runfolder.ByNetwork, "40% of the time; faster links"},
		{shares{"x-a": 0.5, "y-a": 0.45}, 0, runfolder.Mixed, runfolder.ByNetwork, "reach each other"},
		{shares{"local-a": 0.2}, 0, runfolder.ViaOutside, runfolder.ByNetwork, "in place of --nats"},
		{shares{"x-a": 0.4, "y-a": 0.2, "y-b": 0.9}, 0, runfolder.Direct, runfolder.ByOneHost, "y-b on y computed for 90%"},
		{shares{"x-a": 0.4, "y-a": 0.4}, 0.5, runfolder.Direct, runfolder.ByOneHost, "the coordinator"},
	} {
		var sheet timesheet
		require.Nil(t, sheet.bottleneck(c.route))
		// Preparing takes long, also after the fault that follows the first step.
		for step, now := range []float64{50, 51, 90, 91} {
			for id, share := range c.workers {
				reply := &protocol.Reply{Usage: protocol.Usage{ComputeSeconds: share * float64(step)}}
				if step%2 == 0 {
					reply.Ready = &protocol.Ready{}
				}
				member := fleet.Member{ID: id, Name: string(id), Host: id.Host(), Remote: !strings.HasPrefix(string(id), "local")}
				sheet.enter(fleet.Event{Member: member, Reply: reply}, now, now+c.coordinator/float64(len(c.workers)))
			}
		}
		got := sheet.bottleneck(c.route)
		require.Equal(t, c.cause, got.Cause, got.Sentence)
		require.Contains(t, got.Sentence, c.says)
	}
}

func TestTheRouteFollowsFromTheBytes(t *testing.T) {
	direct, relayed := runfolder.Worker{DirectBytes: 5}, runfolder.Worker{RelayedBytes: 7}
	for want, workers := range map[runfolder.Route][]runfolder.Worker{
		runfolder.Direct: {direct}, runfolder.ViaCoordinator: {relayed}, runfolder.Mixed: {direct, relayed}, runfolder.ViaOutside: {relayed},
	} {
		network, _ := networkOf(workers, want == runfolder.ViaOutside)
		require.Equal(t, want, network.Route)
	}
	for directBytes, want := range map[int64]runfolder.Route{70: runfolder.Mixed, 7000: runfolder.Direct} {
		network, _ := networkOf([]runfolder.Worker{{DirectBytes: directBytes}, relayed}, false)
		require.Equal(t, runfolder.Mixed, network.Route)
		require.Equal(t, want, mainRoute(network))
	}
	network, _ := networkOf([]runfolder.Worker{{SentBytes: 9}}, false)
	require.Nil(t, network)
}
