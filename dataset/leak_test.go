package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLeaksAreNamedInFlagsListsAndMatrices(t *testing.T) {
	const count = 600
	random := rand.New(rand.NewPCG(1, 1))
	nodes, matrix := "id,label,closed,refunded,coin,vector,noise\n", make([]float32, 0, 2*count)
	for id := range count {
		class := random.IntN(3)
		nodes += fmt.Sprintf("%d,%c,%d,%t,%d,[%f %f],[%f %d]\n", id, 'a'+class, class/2, class == 0, random.IntN(2),
			random.Float64(), float64(class)+random.Float64(), float64(class)+3*random.Float64(), random.IntN(2))
		matrix = append(matrix, random.Float32(), float32(class%2))
	}
	features := writeFile(t, "x.npy", npyFile("<f4", false, matrix, count, 2))
	_, notes := load(t, withTables(t, Options{Features: features}, nodes, oneEdge))
	require.Contains(t, notes, `"closed" is a likely leak: alone it tells which training nodes have the class "c"`)
	require.Contains(t, notes, `"refunded" is a likely leak: alone it tells which training nodes have the class "a"`)
	require.Contains(t, notes, `"vector" is a likely leak: alone its entry 1 tells the class of 100%`)
	require.Regexp(t, `feature 1 of .*x.npy is a likely leak: .* class "b"`, notes)
	require.Equal(t, 4, strings.Count(notes, "likely leak"), notes)
}
