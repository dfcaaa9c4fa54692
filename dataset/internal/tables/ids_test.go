package tables

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestIDIndexMatchesAMap(t *testing.T) {
	id := rapid.StringMatching(`[0-9]{1,3}|[0-9]{17,20}|[a0]{1,4}`)
	rapid.Check(t, func(t *rapid.T) {
		index, want := newIDIndex(0), map[string]int{}
		for _, id := range rapid.SliceOfN(id, 40, 80).Draw(t, "ids") {
			if _, known := want[id]; !known {
				require.EqualValues(t, -1, index.find(id))
				want[id] = len(want)
			}
			require.Equal(t, want[id], index.add(id))
		}
		for id, node := range want {
			require.EqualValues(t, node, index.find(id))
		}
	})
}
