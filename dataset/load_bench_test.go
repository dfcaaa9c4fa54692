package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkTables loads a million nodes with 20 columns and ten million edges.
func BenchmarkTables(b *testing.B) {
	const nodes, edges, numbers = 1_000_000, 10_000_000, 17
	for name, form := range map[string]string{"numerals": "%d", "text": "u-%d"} {
		b.Run(name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(0, 0))
			var nodeText, edgeText strings.Builder
			nodeText.WriteString("id,city,label")
			for i := range numbers {
				fmt.Fprintf(&nodeText, ",x%d", i)
			}
			for _, id := range random.Perm(nodes) {
				fmt.Fprintf(&nodeText, "\n"+form+",city%d,class%d", id, random.IntN(8), random.IntN(3))
				for range numbers {
					fmt.Fprintf(&nodeText, ",%.4f", random.NormFloat64())
				}
			}
			for range edges {
				fmt.Fprintf(&edgeText, form+","+form+"\n", random.IntN(nodes), random.IntN(nodes))
			}
			benchmarkLoad(b, withTables(b, Options{}, nodeText.String(), edgeText.String()))
		})
	}
}

func BenchmarkRealGraphs(b *testing.B) {
	for name, o := range realGraphs(b) {
		b.Run(name, func(b *testing.B) { benchmarkLoad(b, o) })
	}
}

func benchmarkLoad(b *testing.B, o Options) {
	for b.Loop() {
		_, err := Load(b.Context(), o)
		require.NoError(b, err)
	}
}
