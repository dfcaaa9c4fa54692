package dataset

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTimeSplitKeepsLaterNodesOutOfTraining(t *testing.T) {
	nodes := "id,seen,x,label\nlate,2024-02-01,1000,\n"
	for day := 10; day > 0; day-- {
		nodes += fmt.Sprintf("%d,2024-01-%02d,%d,%c\n", day, day, day, 'a'+day%2)
	}
	g, notes := load(t, withTables(t, Options{TimeColumn: "seen"}, nodes, "1,2\n"))
	require.Equal(t, []Split{NoSplit, Test, Test, Validation, Validation, Train, Train, Train, Train, Train, Train}, g.Splits)
	require.Equal(t, []Stage{2, 2, 2, 1, 1, 0, 0, 0, 0, 0, 0}, g.Stages)
	require.Len(t, g.Encoding.Columns, 1)
	require.InDelta(t, 3.5, g.Encoding.Columns[0].Mean, 1e-9)
	require.Contains(t, notes, "training up to 2024-01-06")
	requireRefusal(t, withTables(t, Options{TimeColumn: "seen"}, nodes+"11,,1,a\n", "1,2\n"), "line 13", "missing time")
}
