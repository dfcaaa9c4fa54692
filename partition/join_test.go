package partition

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// drawGraph draws a directed graph, with or without each optional column.
func drawGraph(t *rapid.T) *dataset.Graph {
	nodes := rapid.IntRange(1, 60).Draw(t, "nodes")
	data := &dataset.Graph{
		Name: "drawn", Directed: true, Classes: []string{"a", "b"},
		Adjacency: dataset.Adjacency{Offsets: []int32{0}},
		Features:  dataset.Features{Rows: nodes, Cols: 2},
		Labels:    rapid.SliceOfN(rapid.Int32Range(-1, 1), nodes, nodes).Draw(t, "labels"),
		Splits:    rapid.SliceOfN(rapid.SampledFrom([]dataset.Split{0, 1, 2, 3}), nodes, nodes).Draw(t, "splits"),
	}
	if rapid.Bool().Draw(t, "staged") {
		data.Stages = rapid.SliceOfN(rapid.SampledFrom([]dataset.Stage{0, 1, 2}), nodes, nodes).Draw(t, "stages")
	}
	if rapid.Bool().Draw(t, "named") {
		data.IDs = rapid.SliceOfN(rapid.String(), nodes, nodes).Draw(t, "ids")
	}
	if rapid.Bool().Draw(t, "weighted") {
		data.Adjacency.Weights = []float32{}
	}
	if rapid.Bool().Draw(t, "sparse") {
		data.Features.Offsets = []int32{0}
	}
	edges, features := &data.Adjacency, &data.Features
	for node := range int32(nodes) {
		sources := rapid.SliceOfN(rapid.Int32Range(0, int32(nodes)-1), 0, 6).Draw(t, "sources")
		slices.Sort(sources)
		for _, source := range slices.Compact(sources) {
			if source == node {
				continue
			}
			edges.Sources = append(edges.Sources, source)
			if edges.Weights != nil {
				edges.Weights = append(edges.Weights, float32(100*node+source))
			}
		}
		edges.Offsets = append(edges.Offsets, int32(len(edges.Sources)))
		if !features.Sparse() {
			features.Values = append(features.Values, float32(node), -float32(node))
			continue
		}
		for column := range node % 3 {
			features.Values, features.Columns = append(features.Values, float32(node)), append(features.Columns, column)
		}
		features.Offsets = append(features.Offsets, int32(len(features.Values)))
	}
	return data
}

func drawOwners(t *rapid.T, things, owners int) []int32 {
	return rapid.SliceOfN(rapid.Int32Range(0, int32(owners)-1), things, things).Draw(t, "owners")
}

// describeRow prints a node's features.
func describeRow(features *dataset.Features, row int32) string {
	return fmt.Sprint(features.Row(int(row)))
}

// incoming returns a row's edges as weights by the source's global number.
func incoming(adjacency *dataset.Adjacency, row int32, global func(int32) (int32, bool)) map[int32]float32 {
	edges := map[int32]float32{}
	for edge := adjacency.Offsets[row]; edge < adjacency.Offsets[row+1]; edge++ {
		if source, kept := global(adjacency.Sources[edge]); kept {
			edges[source]++
			if adjacency.Weights != nil {
				edges[source] += adjacency.Weights[edge]
			}
		}
	}
	return edges
}

func TestJoinHoldsExactlyWhatTheViewKeeps(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		data, k := drawGraph(t), rapid.IntRange(1, 6).Draw(t, "k")
		owners := drawOwners(t, len(data.Labels), k)
		if rapid.Bool().Draw(t, "training features") {
			data.TrainingFeatures = data.Features.Select(slices.Repeat([]int32{0}, data.Nodes()))
		}
		view := View{
			Stage:     dataset.Stage(rapid.IntRange(0, 2).Draw(t, "stage")),
			Inductive: rapid.Bool().Draw(t, "inductive"),
			DropCut:   rapid.Bool().Draw(t, "drop cut"),
			Owners:    drawOwners(t, k, 3),
		}
		kept := func(node int32) bool {
			late := data.Stages != nil && data.Stages[node] > view.Stage
			hidden := view.Inductive && data.Splits[node] == dataset.Test && view.Stage != dataset.Predicting
			return !late && !hidden
		}
		var parts []Source
		for index, rank := range view.Owners {
			if rank == view.Owners[0] {
				parts = append(parts, Cut(data, owners, k, index))
			}
		}
		local, err := Join(parts, view)
		require.NoError(t, err)

		var nodes []int32
		for node, part := range owners {
			if view.Owners[part] == view.Owners[0] && kept(int32(node)) {
				nodes = append(nodes, int32(node))
			}
		}
		require.ElementsMatch(t, nodes, local.Nodes)
		require.Equal(t, len(nodes), local.Adjacency.Nodes())
		require.Equal(t, len(nodes), local.Features.Rows)
		require.Equal(t, graph.Pick(data.Labels, local.Nodes), local.Labels)
		require.Equal(t, graph.Pick(data.Splits, local.Nodes), local.Splits)
		all, features := slices.Concat(local.Nodes, local.Halo), &data.Features
		if view.Inductive && view.Stage != dataset.Predicting && data.TrainingFeatures.Rows > 0 {
			features = &data.TrainingFeatures
		}
		for row, node := range local.Nodes {
			require.Equal(t, describeRow(features, node), describeRow(&local.Features, int32(row)))
			require.True(t, slices.IsSorted(graph.Pick(all, local.Adjacency.SourcesOf(row))))
			want := incoming(&data.Adjacency, node, func(source int32) (int32, bool) {
				return source, kept(source) && (!view.DropCut || owners[source] == owners[node])
			})
			require.Equal(t, want, incoming(&local.Adjacency, int32(row), func(s int32) (int32, bool) { return all[s], true }))
		}

		require.Len(t, slices.Compact(slices.Sorted(slices.Values(all))), len(all), "a node has two rows")
		require.True(t, slices.IsSorted(local.HaloOwners))
		lastUse := -1
		for row, node := range local.Halo {
			require.Equal(t, view.Owners[owners[node]], local.HaloOwners[row])
			firstUse := slices.Index(local.Adjacency.Sources, int32(len(nodes)+row))
			require.GreaterOrEqual(t, firstUse, 0, "a halo row that nothing reads")
			if row > 0 && local.HaloOwners[row] == local.HaloOwners[row-1] {
				require.Greater(t, firstUse, lastUse)
			}
			lastUse = firstUse
		}

		for i, source := range parts {
			path := filepath.Join(folder, strconv.Itoa(i))
			_, err := writePart(path, source.(*Part), data)
			require.NoError(t, err)
			parts[i] = Path(path)
		}
		if rapid.Bool().Draw(t, "in files") {
			defer scratch.Follow(scratch.Plan{Least: 16, Pages: 128}, func(err error) { panic(err) })()
		}
		stored, err := Join(parts, view)
		require.NoError(t, err)
		require.Equal(t, local, stored)
	})
}
