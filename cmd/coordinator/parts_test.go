package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

const brief = "--epochs 3 --student-epochs 3 --hidden 16"

var triangles = [][2]int32{{0, 1}, {1, 2}, {2, 0}, {3, 4}, {4, 5}, {5, 3}}

func TestTwoTrianglesAreCutAtTheirBridge(t *testing.T) {
	data := tables(t, 6, append(triangles, [2]int32{2, 3})...)
	for _, direction := range []string{"", "--directed"} {
		var parts []int
		for _, row := range train(t, data, brief, direction, "--k 2").predictions() {
			parts = append(parts, row.Part)
		}
		require.Equal(t, []int{0, 0, 0, 1, 1, 1}, parts)
	}
}

func TestNoPartIsEmptyAndImpossibleKIsRefused(t *testing.T) {
	long, pair := tables(t, 297, ring(297)...), tables(t, 2, [2]int32{0, 1})
	for k, data := range map[int][]any{64: long, 2: pair, 1: pair} {
		sizes := train(t, data, brief, "--k", k).summary().Partition.Sizes
		require.Len(t, sizes, k)
		require.Positive(t, slices.Min(sizes))
	}
	out := newResult(t)
	for _, k := range []int{0, 298} {
		command(t, long, "--k", k, "--out", out).ends(fault.BadInput).says(fmt.Sprint("k=", k), "297")
		require.NoDirExists(t, out.String())
	}
}

func TestPartsOfOtherDataAreNotUsed(t *testing.T) {
	parts, before, after := newResult(t), tables(t, 6, ring(6)...), tables(t, 6, triangles...)
	command(t, "partition --k 2", before, "--out", parts).ends(fault.Done)
	require.Equal(t, 2, train(t, before, brief, "--partitions", parts).summary().Partition.CutEdges)
	command(t, after, "--partitions", parts).ends(fault.BadInput).says("other data")
	command(t, "--k 3 --partitions", parts).ends(fault.BadInput).says("holds 2 parts")
	command(t, "--directed --partitions", parts).ends(fault.BadInput).says("leave the data flags out")
	command(t, "--k 3 --teacher", train(t, brief, "--partitions", parts)).ends(fault.BadInput).says("needs its data")

	command(t, "partition --k 2", after, "--out", parts).ends(fault.Done)
	require.Zero(t, train(t, brief, "--partitions", parts).summary().Partition.CutEdges)

	file := string(parts.path("part-1.zst"))
	content := read(t, file)
	content[len(content)/2] ^= 1
	require.NoError(t, os.WriteFile(file, content, 0o666))
	command(t, "--partitions", parts).ends(fault.BadInput).says(file)
}

func TestExactModeKeepsTheCutEdgeAndLocalDropsIt(t *testing.T) {
	graph := smallGraph(t, []float32{1, 2, 3}, "aba", "ttt", [2]int32{0, 1}, [2]int32{1, 2})
	parts := cut(t, graph, 2, func(node int) int { return node / 2 })
	weights := models.Spec{Architecture: "gcn", Features: 1, Classes: 2, Layers: 1, Hidden: 1, Norm: "none"}.Initial(0)
	for mode, want := range map[string]struct {
		aggregated [3]float64
		dropped    int
	}{"exact": {[3]float64{1.316497, 2.299660, 2.316497}, 0}, "local": {[3]float64{1.5, 1.5, 3}, 1}} {
		var loss float64
		for node, x := range want.aggregated {
			own := graph.Labels[node]
			loss += math.Log1p(math.Exp(x*float64(weights[1-own]-weights[own]))) / 3
		}
		run := train(t, "--recipe none --layers 1 --epochs 1 --student none --workers 2 --partitions", parts, "--mode", mode)
		require.InDelta(t, loss, run.losses(runfolder.Teacher)[0], 1e-5, mode)
		summary := run.summary()
		require.Equal(t, want.dropped, summary.Partition.DroppedEdges)
		require.Equal(t, want.dropped == 1, slices.Contains(summary.Notes, "Mode local dropped 1 of 2 edges."))
	}
}

func TestAPartWithoutTrainingNodes(t *testing.T) {
	graph := smallGraph(t, []float32{1, -2, 3, 4, -5, 6, 7, -8, 9}, "babbabbab", "ttttvsvss", ring(9)...)
	parts := cut(t, graph, 3, func(node int) int { return node / 3 })
	require.InEpsilonSlice(t, train(t, brief, "--partitions", whole(t, graph)).losses(runfolder.Teacher),
		train(t, brief, "--workers 3 --partitions", parts).losses(runfolder.Teacher), 1e-4)

	run := train(t, brief, "--mode isolated --partitions", parts)
	summary := run.summary()
	require.Contains(t, summary.Parts[0].Flag, "no validation labels")
	require.Empty(t, summary.Parts[1].Flag)
	require.Contains(t, summary.Parts[2].Flag, "no training labels")
	for _, row := range run.predictions()[6:] {
		require.Equal(t, []string{"b", "b"}, []string{row.Teacher, row.Student})
	}
	for part := range 3 {
		model, err := models.Load(run.PartModel(part, runfolder.Student))
		require.NoError(t, err)
		require.Equal(t, part, *model.Part)
	}
}

func TestAccuracyIsPooledOverNodes(t *testing.T) {
	// Every part learns only class a. Its test nodes then score 1/1, 1/3 and 0/0.
	graph := smallGraph(t, slices.Repeat([]float32{1}, 7), "aaaabba", "tstssst", ring(7)...)
	parts := cut(t, graph, 3, func(node int) int { return []int{0, 0, 1, 1, 1, 1, 2}[node] })
	for _, mode := range []string{"exact", "isolated"} {
		summary := train(t, "--recipe none --epochs 40 --student none --workers 3 --partitions", parts, "--mode", mode).summary()
		require.Equal(t, 0.5, summary.Teacher.TestAccuracy)
		require.Equal(t, []*float64{new(1.0), new(1.0 / 3), nil},
			[]*float64{summary.Parts[0].TeacherAccuracy, summary.Parts[1].TeacherAccuracy, summary.Parts[2].TeacherAccuracy})
	}
}

func TestCoraLearnsTheSameHoweverItIsCut(t *testing.T) {
	settings := []any{cora(t), "--gnn gcn --layers 2 --hidden 64 --weight-decay 5e-4 --dropout 0.5 --input-dropout 0.5",
		"--epochs 100 --patience 0 --eval-every 100 --student none"}
	want := train(t, settings, "--k 1").losses(runfolder.Teacher)
	require.Len(t, want, 100)
	require.Less(t, want[99], want[0]/2)
	for _, layout := range [][2]int{{2, 1}, {2, 2}, {10, 1}, {10, 2}, {10, 10}} {
		got := train(t, settings, "--k", layout[0], "--workers", layout[1]).losses(runfolder.Teacher)
		require.InEpsilonSlice(t, want, got, 1e-3, "k and workers %v", layout)
	}
}

func TestTheFirstGradientIsTheSameHoweverTheGraphIsCut(t *testing.T) {
	graph := dataset.Demo(0)
	cores, err := affinity.Allowed()
	require.NoError(t, err)
	crowded := launch.Placement{Cores: slices.Repeat([][]int{cores[:1]}, 10), Threads: slices.Repeat([]int{1}, 10)}
	workers, err := fleet.Start(t.Context(), fleet.Options{Placement: crowded})
	require.NoError(t, err)
	defer workers.Close()
	members, err := workers.Await(t.Context())
	require.NoError(t, err)
	one, ten := whole(t, graph), cut(t, graph, 10, func(node int) int { return node % 10 })

	var ticket protocol.Ticket
	gather := func(peers []protocol.WorkerID) []*protocol.Reply {
		replies := make([]*protocol.Reply, len(peers))
		for range peers {
			event := <-workers.Events()
			require.Equal(t, fleet.Replied, event.Kind, event.Cause)
			require.Nil(t, event.Reply.Failure)
			replies[slices.Index(peers, event.Member.ID)] = event.Reply
		}
		return replies
	}
	gradient := func(spec models.Spec, dir runfolder.Folder, ranks int) []float64 {
		folder := partition.Folder{Dir: string(dir)}
		assignment := protocol.Assignment{Model: spec, Dropout: models.Dropout{Input: 0.2, Hidden: 0.5, Attention: 0.3}}
		files, peers := make([][]protocol.PartFile, ranks), make([]protocol.WorkerID, ranks)
		for part := range map[runfolder.Folder]int{one: 1, ten: 10}[dir] {
			rank := part % ranks
			assignment.Owners = append(assignment.Owners, int32(rank))
			files[rank], peers[rank] = append(files[rank], protocol.PartFile{Index: part, Path: folder.PartPath(part)}), members[rank].ID
		}
		ticket.Generation++
		for rank, id := range peers {
			workers.Send(protocol.Request{Ticket: ticket, Prepare: &protocol.Prepare{Parts: files[rank], Rank: rank, Peers: peers, Assignment: assignment}}, id)
		}
		gather(peers)
		ticket.Sequence++
		workers.Send(protocol.Request{Ticket: ticket, Step: &protocol.Step{Number: 1, Weights: spec.Initial(0)}}, peers...)
		var sum []float64 // workers of one host each send a stretch of it
		for _, reply := range gather(peers) {
			for _, value := range reply.Gradient.Values {
				sum = append(sum, float64(value))
			}
		}
		require.Len(t, sum, spec.Layout().Trainable)
		return sum
	}

	for _, spec := range []models.Spec{
		{Architecture: "gcn"}, {Architecture: "sage", Options: `{"aggregator":"mean"}`}, {Architecture: "sage", Options: `{"aggregator":"pool"}`}, {Architecture: "gat", Options: `{"heads":4}`},
	} {
		spec.Features, spec.Classes, spec.Layers, spec.Hidden, spec.Norm, spec.Residual = graph.Features.Cols, len(graph.Classes), 3, 24, "batch", true
		want := gradient(spec, one, 1)
		for _, ranks := range []int{1, 2, 10} {
			var miss, size float64
			for i, value := range gradient(spec, ten, ranks) {
				miss, size = math.Hypot(miss, value-want[i]), math.Hypot(size, want[i])
			}
			require.Less(t, miss/size, 1e-3, "%+v on %d workers", spec, ranks)
		}
	}
}
