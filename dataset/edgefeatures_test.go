package dataset

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

const flaggedNodes = "id,vip,label,split\na,1,x,train\nb,0,y,train\nc,1,x,val\nd,0,y,test\n"

func TestEdgeFeaturesAreSummedUpAtBothEnds(t *testing.T) {
	const edges = "source,target,late,note\na,b,1,u\na,b,0,v\nc,b,1,u\nb,d,0,v\n"
	o := withTables(t, Options{EdgeFeatures: []string{"late"}, Directed: true}, flaggedNodes, edges)
	g, _ := loadSums(t, o)
	// vip; then for each direction the count, and late's mean, sum, maximum, minimum and product with the other end's vip.
	want := []float64{0, math.Log(4) / 2, 2.0 / 3, math.Log(3), 1, 0, 2.0 / 3, math.Log(2) / 2, 0, 0, 0, 0, 0}
	require.InDeltaSlice(t, want, denseRow(g, 1), 1e-6)
	require.Equal(t, 12, g.Summary().HistoryFeatures)

	again, _ := loadSums(t, Options{Nodes: o.Nodes, Edges: o.Edges, Directed: true, Encoding: stored(t, g.Encoding)})
	require.Equal(t, g.Features, again.Features)
	added, err := g.EncodeEdges(g.Encoding, []int32{1}, []map[string]any{{"late": 0}})
	require.NoError(t, err)
	require.Equal(t, denseRow(g, 3)[1:], added)

	requireRefusal(t, withTables(t, Options{Encoding: g.Encoding}, flaggedNodes, "source,target\na,b\n"), `"late"`, "--edge-features")
	o.Directed, o.EdgeFeatures = false, []string{"*"}
	g, _ = loadSums(t, o)
	require.InDeltaSlice(t, []float64{0, math.Log(5) / 2, 0.5}, denseRow(g, 1)[:3], 1e-6)
	require.Len(t, g.Encoding.Edges.Columns, 2)
	for _, name := range []string{"source", "nothing"} {
		o.EdgeFeatures = []string{name}
		requireRefusal(t, o, "--edge-features", name)
	}
}

func TestEdgeFeaturesAreAsOfANodesTime(t *testing.T) {
	edges := timedEdges("source,target,amount,time\n", func(i int) any { return fmt.Sprint(i%5-2, ",", i) })
	o := withTables(t, Options{TimeColumn: "joined", EdgeFeatures: []string{"amount"}}, timedNodes(stepOf), edges)
	o.LeaveFeatureless = true
	g, err := Load(t.Context(), o)
	require.NoError(t, err)
	require.Less(t, denseRow(g, 1)[1], float32(0), "a negative amount is a value")

	// An edge after both its ends, and one to a node after training.
	o.Edges = writeFile(t, "more.csv", edges+"3,4,1000,29\n5,29,-1000,2\n")
	more, err := Load(t.Context(), o)
	require.NoError(t, err)
	require.Equal(t, g.Encoding, more.Encoding)
	for node := range 30 {
		require.Equal(t, node < 29, fmt.Sprint(denseRow(g, node)) == fmt.Sprint(denseRow(more, node)), node)
	}
}
