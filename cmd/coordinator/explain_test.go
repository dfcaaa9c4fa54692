package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// firstReasons returns the name that is listed first for each node, by kind.
func firstReasons(t *testing.T, r result, data dataset.Options, ids []string) map[[2]string]string {
	var out strings.Builder
	table := predict.Table{Source: predict.Source{Model: r.Model(runfolder.Student), Data: data}, IDs: ids}
	require.NoError(t, table.Explain(t.Context(), &out, io.Discard))
	rows, first := parseCSV(t, out.String()), map[[2]string]string{}
	require.Equal(t, []string{"node", "kind", "name", "effect"}, rows[0])
	for _, row := range slices.Backward(rows[1:]) {
		first[[2]string{row[0], row[1]}] = row[2]
	}
	return first
}

func TestAPlantedNeighbourIsRankedFirst(t *testing.T) {
	people := shopperTable{count: 1500, label: "watched"}
	data, causes := people.write(t), people.causes()
	r := train(t, tableFlags(data), onShoppers)
	var ids []string
	for node := 0; len(ids) < 50; node++ {
		if len(causes[node]) == 1 {
			ids = append(ids, fmt.Sprint("s", node))
		}
	}
	first, columns, neighbours := firstReasons(t, r, data, ids), 0, 0
	for node := range people.count {
		id := fmt.Sprint("s", node)
		if first[[2]string{id, "column"}] == "flag" {
			columns++
		}
		if slices.Contains(causes[node], first[[2]string{id, "neighbour"}]) {
			neighbours++
		}
	}
	require.GreaterOrEqual(t, columns, 45)
	require.GreaterOrEqual(t, neighbours, 45)

	importance := r.summary().Importance
	require.Equal(t, "flag", importance[0].Name)
	edges := importance[len(importance)-1]
	require.Equal(t, "edges", edges.Name)
	require.Greater(t, edges.Effect, 2*importance[1].Effect)

	page := string(read(t, r.Report()))
	var places []int
	for _, heading := range []string{"95% interval", "s size", "ROC: ", "confusion matrix", "What matters", "Columns used", "<h2>Parts", "<h2>Memory"} {
		require.Contains(t, page, heading)
		places = append(places, strings.Index(page, heading))
	}
	require.IsIncreasing(t, places, "the answer comes first, and the machinery last")
}
