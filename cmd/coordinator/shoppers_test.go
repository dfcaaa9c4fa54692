package main

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
)

// shopperTable is a table with a planted cause. A shopper is "watched" if one of its friends has a flag, and "rich" if
// its own income is high. A larger table begins with the rows of a smaller one.
type shopperTable struct {
	count int
	label string
	// cell may rewrite a shopper's cell in a column.
	cell func(column string, node int, value float64) string
	// friends is how many earlier shoppers each one adds; 0 means 2.
	friends int
}

func (shopperTable) flagged(node int) bool { return node%9 == 4 }

func (s shopperTable) edges() (edges [][2]int) {
	random := rand.New(rand.NewPCG(1, 1))
	for node := 1; node < s.count; node++ {
		for range max(s.friends, 2) {
			edges = append(edges, [2]int{node, node - 1 - random.IntN(min(node, 200))})
		}
	}
	return edges
}

// causes returns each shopper's flagged friends.
func (s shopperTable) causes() map[int][]string {
	causes := map[int][]string{}
	for _, edge := range s.edges() {
		for end, node := range edge {
			if other := edge[1-end]; s.flagged(other) {
				causes[node] = append(causes[node], fmt.Sprint("s", other))
			}
		}
	}
	return causes
}

func (s shopperTable) write(t *testing.T) dataset.Options {
	random, causes := rand.New(rand.NewPCG(2, 2)), s.causes()
	columns := []string{"income", "age", "joined", "town", "flag"}
	var nodes, edges strings.Builder
	fmt.Fprintf(&nodes, "id,%s,label\n", strings.Join(columns, ","))
	for node := range s.count {
		values := []float64{3000 + 600*random.NormFloat64(), 20 + 50*random.Float64(), float64(19000 + node/4), float64(random.IntN(3)), 0}
		if s.flagged(node) {
			values[4] = 1
		}
		fmt.Fprint(&nodes, "s", node)
		for i, column := range columns {
			fmt.Fprint(&nodes, ",", s.spell(column, node, values[i]))
		}
		fmt.Fprintf(&nodes, ",%t\n", s.label == "rich" && values[0] > 3200 || s.label == "watched" && causes[node] != nil)
	}
	for _, edge := range s.edges() {
		fmt.Fprintf(&edges, "s%d,s%d\n", edge[0], edge[1])
	}
	return dataset.Options{Nodes: string(write(t, "nodes.csv", nodes.String())), Edges: string(write(t, "edges.csv", "source,target\n"+edges.String()))}
}

func (s shopperTable) spell(column string, node int, value float64) string {
	if s.cell != nil {
		return s.cell(column, node, value)
	}
	return usualCell(column, value)
}

func usualCell(column string, value float64) string {
	switch column {
	case "joined":
		return time.Unix(int64(value)*86400, 0).UTC().Format(time.DateOnly)
	case "town":
		return []string{"hills", "coast", "plain"}[int(value)]
	}
	return fmt.Sprintf("%.6g", value)
}

const onShoppers = "--gnn sage --layers 2 --hidden 32 --dropout 0.1 --epochs 100 --student-hidden 16 --student-epochs 100 --k 2"

func parseCSV(t *testing.T, text string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows
}
