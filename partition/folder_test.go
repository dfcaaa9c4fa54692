package partition

import (
	"context"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// create stores graph with the given part for each node.
func create(t require.TestingT, dir string, graph *dataset.Graph, k int, owners ...int32) *Folder {
	folder, err := Create(context.Background(), dir, graph, Options{K: k},
		func(context.Context, *dataset.Graph, Options) ([]int32, error) { return owners, nil })
	require.NoError(t, err)
	return folder
}

func sixNodes(t testing.TB, pairs ...[2]int32) *dataset.Graph {
	graph, err := dataset.NewGraph(dataset.Dense(1, []float32{1, 2, 3, 4, 5, 6}), dataset.Pairs(pairs...), false)
	require.NoError(t, err)
	return graph
}

func ringOfSix(t testing.TB) *dataset.Graph {
	return sixNodes(t, [][2]int32{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 0}}...)
}

func TestFolderGivesBackTheGraph(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		graph := drawGraph(t)
		k := rapid.IntRange(1, min(3, graph.Nodes())).Draw(t, "k")
		owners := drawOwners(t, graph.Nodes(), k)
		created := create(t, dir, graph, k, owners...)

		folder, err := Open(dir)
		require.NoError(t, err)
		require.Equal(t, created, folder)
		require.NoError(t, folder.Verify())
		require.NoError(t, folder.CheckGraph(graph))
		files, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Len(t, files, k+2, "files of an earlier partition remain")

		nodes, err := folder.ReadNodes()
		require.NoError(t, err)
		require.Equal(t, &NodeTable{owners, graph.Labels, graph.Targets, graph.Splits, graph.Stages, graph.IDs}, nodes)
		for index := range k {
			part, ids, err := ReadPartWithIDs(folder.PartPath(index))
			require.NoError(t, err)
			require.Equal(t, Cut(graph, owners, k, index), part)
			for row, node := range part.Nodes {
				require.Equal(t, graph.ID(int(node)), ids[row])
				require.Equal(t, graph.ID(int(node)), nodes.ID(int(node)))
			}
		}
	})
}

func TestManifestCountsTheCut(t *testing.T) {
	graph := ringOfSix(t)
	graph.Labels, graph.Classes = make([]int32, 6), []string{"only"}
	graph.Splits = []dataset.Split{dataset.Train, dataset.Train, dataset.Validation, dataset.Test, dataset.Test, dataset.Train}
	folder := create(t, t.TempDir(), graph, 3, 0, 0, 0, 1, 1, 2)

	require.Equal(t, []int{3, 2, 1}, folder.Sizes())
	require.Equal(t, 3, folder.CutEdges)
	require.Equal(t, 0.5, folder.CutFraction)
	require.Equal(t, PartInfo{
		File: folder.Parts[0].File, Nodes: 3, TrainNodes: 2, ValidationNodes: 1, Edges: 6, CutEdges: 2, Halo: 2, FeatureValues: 3,
		LargestDegree: 2, Inflows: []Inflow{{Part: 1, Edges: 1, Halo: 1}, {Part: 2, Edges: 1, Halo: 1}},
	}, folder.Parts[0])
}

func TestPartsOfAReplacedGraphAreRefused(t *testing.T) {
	folder := create(t, t.TempDir(), ringOfSix(t), 2, 0, 0, 0, 1, 1, 1)
	err := folder.CheckGraph(sixNodes(t, [][2]int32{{0, 1}, {1, 2}, {2, 0}, {3, 4}, {4, 5}, {5, 3}}...))
	require.True(t, fault.IsInput(err))
	require.ErrorContains(t, err, folder.Dir)
}

func TestEveryFlippedByteAndTruncationNamesTheFile(t *testing.T) {
	folder := create(t, t.TempDir(), ringOfSix(t), 2, 0, 0, 0, 1, 1, 1)
	readers := map[string]func() error{
		folder.PartPath(1):                      func() error { _, err := ReadPart(folder.PartPath(1)); return err },
		folder.PartPath(0):                      folder.Verify,
		filepath.Join(folder.Dir, nodeFileName): func() error { _, err := folder.ReadNodes(); return err },
		filepath.Join(folder.Dir, manifestName): func() error { _, err := Open(folder.Dir); return err },
	}
	for path, read := range readers {
		sound, err := os.ReadFile(path)
		require.NoError(t, err)
		for at := 0; at < len(sound); at += 1 + len(sound)/300 {
			flipped := slices.Clone(sound)
			flipped[at] ^= 0x04
			for _, content := range [][]byte{flipped, sound[:at]} {
				require.NoError(t, os.WriteFile(path, content, 0o644))
				err := read()
				require.ErrorContains(t, err, path, "byte %d", at)
				require.True(t, fault.IsInput(err))
			}
		}
		require.NoError(t, os.WriteFile(path, sound, 0o644))
		require.NoError(t, read())
	}
}

func TestAnInterruptedWriteLeavesNoPartition(t *testing.T) {
	folder := create(t, t.TempDir(), ringOfSix(t), 1, 0, 0, 0, 0, 0, 0)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Create(ctx, folder.Dir, ringOfSix(t), Options{K: 2}, func(context.Context, *dataset.Graph, Options) ([]int32, error) {
		cancel()
		return []int32{0, 0, 0, 1, 1, 1}, nil
	})
	require.ErrorIs(t, err, context.Canceled)
	_, err = Open(folder.Dir)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAClaimedSizeIsNotAllocated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "part")
	_, err := writeArchive(path, partArchive, Version, func(w *archiveWriter) {
		w.number(0)
		w.number(math.MaxInt32)
	})
	require.NoError(t, err)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = ReadPart(path)
	runtime.ReadMemStats(&after)
	require.ErrorContains(t, err, "size 2147483647")
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
}

func TestHighlyCompressedPartsAreRead(t *testing.T) {
	graph, err := dataset.NewGraph(dataset.Dense(50_000, slices.Repeat([]float32{1}, 100_000)), dataset.Pairs(), false)
	require.NoError(t, err)
	folder := create(t, t.TempDir(), graph, 1, 0, 0)
	require.Less(t, folder.Parts[0].Bytes*trustedRatio, int64(400_000))
	part, err := ReadPart(folder.PartPath(0))
	require.NoError(t, err)
	require.Equal(t, graph.Features, part.Features)
}

func TestInconsistentPartsAreRefused(t *testing.T) {
	graph, path := ringOfSix(t), filepath.Join(t.TempDir(), "part")
	for subject, spoil := range map[string]func(*Part){
		"edges":        func(p *Part) { p.Adjacency.Sources[0] = 5 },
		"labels":       func(p *Part) { p.Labels = p.Labels[1:] },
		"node numbers": func(p *Part) { p.Halo[0] = -1 },
		"part numbers": func(p *Part) { p.HaloParts[0] = MaxParts },
		"splits":       func(p *Part) { p.Splits[0] = 9 },
	} {
		part := Cut(graph, []int32{0, 0, 0, 1, 1, 1}, 2, 0)
		spoil(part)
		_, err := writePart(path, part, graph)
		require.NoError(t, err)
		_, err = ReadPart(path)
		require.ErrorContains(t, err, "its "+subject)
	}
}

// FuzzReadPart puts any bytes inside a sound archive: a part that is accepted
// must be safe to join.
func FuzzReadPart(f *testing.F) {
	path := filepath.Join(f.TempDir(), "part")
	graph := ringOfSix(f)
	_, err := writePart(path, Cut(graph, []int32{0, 0, 0, 1, 1, 1}, 2, 0), graph)
	require.NoError(f, err)
	require.NoError(f, readArchive(path, partArchive, func(r *archiveReader) error {
		content, err := io.ReadAll(r.decoder)
		f.Add(content)
		return err
	}))
	f.Fuzz(func(t *testing.T, content []byte) {
		_, err := writeArchive(path, partArchive, Version, func(w *archiveWriter) { w.write(content) })
		require.NoError(t, err)
		part, ids, err := ReadPartWithIDs(path)
		if err != nil {
			require.True(t, fault.IsInput(err))
			return
		}
		require.Len(t, ids, len(part.Nodes))
		local, err := Join([]Source{Path(path)}, View{DropCut: true})
		require.NoError(t, err)
		require.LessOrEqual(t, len(local.Nodes), len(ids))
	})
}
