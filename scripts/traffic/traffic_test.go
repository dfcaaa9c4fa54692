package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
)

func TestAHubSendsItsRowAndGetsOneSum(t *testing.T) {
	const leaves, classes = 10, 2
	var pairs [][2]int32
	for leaf := range int32(leaves) {
		pairs = append(pairs, [2]int32{0, 1 + leaf})
	}
	g, err := dataset.NewGraph(dataset.Dense(1, make([]float32, 1+leaves)), dataset.Pairs(pairs...), false)
	require.NoError(t, err)
	g.Classes = make([]string, classes)
	g.Splits = slices.Repeat([]dataset.Split{dataset.Test}, 1+leaves)
	g.Splits[0] = dataset.Train

	hosts := count(g, append([]int32{0}, slices.Repeat([]int32{1}, leaves)...), 2)
	plain, sum, values, mask := 4.0*(1+leaves)*(hidden+classes), 4.0*(hidden+classes), 4*hidden*(1-zeros), hidden/8.0
	require.Equal(t, sent{plain: plain, planned: values + mask + sum, own: 1, halo: leaves}, hosts[0])
	require.Equal(t, sent{plain: plain, planned: values + sum, own: leaves, halo: 1, again: 1}, hosts[1])
}
