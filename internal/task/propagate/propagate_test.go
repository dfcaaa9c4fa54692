package propagate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func TestStepsFollowTheEquation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, columns := rapid.IntRange(1, 3*tileRows).Draw(t, "nodes"), rapid.IntRange(1, MostColumns).Draw(t, "columns")
		weighted, pieces := rapid.Bool().Draw(t, "weighted"), make([]Piece, rapid.IntRange(1, 3).Draw(t, "pieces"))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for i := range pieces {
			pieces[i].Offsets = []int32{0}
		}
		sources, weights, want := make([][]int32, nodes), make([][]float32, nodes), make([]float32, nodes*columns)
		var known []int32
		for _, node := range graph.Span(0, nodes) {
			piece := &pieces[random.IntN(len(pieces))]
			for range random.IntN(5) {
				weight := float32(1)
				if weighted {
					weight = random.Float32() + 0.1
					piece.Weights = append(piece.Weights, weight)
				}
				sources[node], weights[node] = append(sources[node], random.Int32N(int32(nodes))), append(weights[node], weight)
			}
			piece.Nodes, piece.Sources = append(piece.Nodes, node), append(piece.Sources, sources[node]...)
			piece.Offsets = append(piece.Offsets, int32(len(piece.Sources)))
			if random.IntN(4) == 0 {
				known, want[int(node)*columns+random.IntN(columns)] = append(known, node), 1
			}
		}

		fill := func(node int32, row []float32) { copy(row, want[int(node)*columns:]) }
		for step, got := range New(pieces, nodes, known, columns).Steps(t.Context(), columns, fill) {
			last := slices.Clone(want)
			for i := range want {
				var sum, degree float32
				for e, source := range sources[i/columns] {
					sum += weights[i/columns][e] * last[int(source)*columns+i%columns]
					degree += weights[i/columns][e]
				}
				if _, fixed := slices.BinarySearch(known, int32(i/columns)); degree > 0 && !fixed {
					want[i] = sum / degree
				}
			}
			require.InDeltaSlice(t, want, got.Data, 1e-5)
			if step == 3 {
				break
			}
		}
	})
}
