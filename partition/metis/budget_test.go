package metis

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/scratch/scratchtest"
	"github.com/kerf-gnn/kerf/partition"
)

func TestABudgetChangesNothingOfTheParts(t *testing.T) {
	graph := smallWorld(t, 30_000, 700_000)
	create := func(graph *dataset.Graph) []partition.PartInfo {
		folder, err := partition.Create(t.Context(), t.TempDir(), graph, partition.Options{K: 2}, Split)
		require.NoError(t, err)
		return folder.Parts
	}
	graph.Directed = true // its links then lie in files too
	require.Greater(t, len(graph.Adjacency.Sources), directEdges)
	want := create(graph)

	scratchtest.SpillAll(t)
	sources, err := scratch.Map[int32](len(graph.Adjacency.Sources))
	require.NoError(t, err)
	copy(sources, graph.Adjacency.Sources)
	graph.Adjacency.Sources = sources
	require.Equal(t, want, create(graph))
}

// The edges are moved so far into an untouched array that their offsets pass 2³¹ halfway.
func TestOffsetsBeyondAnInt32GiveTheSamePartsAndSummary(t *testing.T) {
	graph := smallWorld(t, 30_000, 700_000)
	options := partition.Options{K: 3}
	owners, summary := split(t, graph, options), graph.Summary()
	want := partition.Cut(graph, owners, options.K, 1)

	edges := &graph.Adjacency
	shift := math.MaxInt32 - len(edges.Sources)/2
	memory, err := unix.Mmap(-1, 0, 4*(shift+len(edges.Sources)), unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(memory)) }()
	sources := unsafe.Slice((*int32)(unsafe.Pointer(&memory[0])), len(memory)/4)
	copy(sources[shift:], edges.Sources)
	edges.Sources = sources
	for node := range edges.Offsets {
		edges.Offsets[node] += int32(shift)
	}
	require.Negative(t, slices.Min(edges.Offsets))

	require.Equal(t, want, partition.Cut(graph, owners, options.K, 1))
	require.Equal(t, summary.Homophily, graph.Summary().Homophily)
	require.Equal(t, owners, split(t, graph, options))
	require.Equal(t, 2, partition.LeastParts(graph))
}
