package modeltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/models"
)

// TypedKinds are the Kinds that have a form for typed graphs.
var TypedKinds = slices.DeleteFunc(slices.Clone(Kinds), func(kind models.Spec) bool {
	_, relational := program.Architectures()[kind.Architecture].(program.Relational)
	return !relational
})

// TypedGraph draws a few types, of which some may be sparse, tiny or empty, and relations among them that may be
// empty or join a type to itself. The examples have classes and splits, and some relations have weights.
func TypedGraph(t testing.TB, random *rand.Rand, classes int) *dataset.Graph {
	var schema dataset.Schema
	var matrices []dataset.Features
	for index := range 1 + random.IntN(4) {
		rows, cols := []int{0, 2, 40, 230}[random.IntN(4)], 1+random.IntN(40)
		if index == 0 {
			rows = 60 + random.IntN(100)
		}
		features := dataset.Features{Rows: rows, Cols: cols, Values: make([]float32, rows*cols)}
		for i := range features.Values {
			features.Values[i] = float32(random.IntN(2)) * (2*random.Float32() - 1)
		}
		if random.IntN(2) == 0 {
			features = features.ToSparse()
		}
		schema.Types = append(schema.Types, dataset.NodeType{Name: fmt.Sprint("type", index), Features: cols})
		matrices = append(matrices, features)
	}
	var lists []dataset.Edges
	for index := range 2 + random.IntN(6) {
		r := dataset.Relation{Name: fmt.Sprint("relation", index), From: random.IntN(len(matrices)), To: random.IntN(len(matrices))}
		if index < 2 {
			r.To = 0
		}
		var edges dataset.Edges
		sources, targets := int32(matrices[r.From].Rows), int32(matrices[r.To].Rows)
		for range min(sources, targets, 1) * random.Int32N(400) {
			edges.Add(random.Int32N(sources), random.Int32N(targets))
		}
		if random.IntN(4) == 0 {
			edges.Weights = Values(random, len(edges.Sources))
		}
		schema.Relations, lists = append(schema.Relations, r), append(lists, edges)
	}
	graph, err := dataset.NewTypedGraph(schema, matrices, lists)
	require.NoError(t, err)
	graph.Classes = New(models.Spec{Architecture: models.MLP, Features: 1, Hidden: 1, Layers: 1, Classes: classes}).Classes
	for node := range graph.Examples() {
		graph.Labels[node], graph.Splits[node] = random.Int32N(int32(classes)), dataset.Split(random.IntN(4))
	}
	return graph
}
