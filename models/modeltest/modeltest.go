// Package modeltest draws small models and graphs for tests.
package modeltest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/models"
)

// Kinds has a spec, without sizes, for each architecture and each kind of layer in it.
var Kinds = func() []models.Spec {
	kinds := []models.Spec{
		{Architecture: "gcn"},
		{Architecture: "sage", Options: `{"aggregator":"mean"}`},
		{Architecture: "sage", Options: `{"aggregator":"pool"}`},
		{Architecture: "gat", Options: `{"heads":2}`},
		{Architecture: "mlp"},
	}
	architectures := program.Architectures()
	for _, name := range slices.Sorted(maps.Keys(architectures)) {
		if !slices.ContainsFunc(kinds, func(kind models.Spec) bool { return kind.Architecture == name }) {
			kinds = append(kinds, program.Configured(models.Spec{Architecture: name}, architectures[name]))
		}
	}
	return kinds
}()

// Name tells the kinds apart in the name of a test.
func Name(kind models.Spec) string {
	if strings.Contains(kind.Options, "pool") {
		return "pool"
	}
	return kind.Architecture
}

// Each runs test on so many models of each kind, which vary in every option.
func Each(t *testing.T, count uint64, test func(t *testing.T, model *models.Model, random *rand.Rand)) {
	for index, spec := range Kinds {
		for seed := range count {
			t.Run(fmt.Sprint(Name(spec), seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, uint64(index)))
				spec.Norm, spec.Residual = []string{"none", "batch", "layer"}[seed%3], random.IntN(2) == 0
				spec.Features, spec.Hidden, spec.Classes, spec.Layers = 2+random.IntN(20), 6+2*random.IntN(18), 2+random.IntN(4), 1+random.IntN(4)
				spec.Skip, spec.Head = seed%2 == 1, seed%4 >= 2
				model := New(spec)
				for i := range model.Weights {
					model.Weights[i] += 0.2*random.Float32() - 0.1
				}
				model.Scaling = []dataset.Scaling{{}, {Rows: true}, {Scale: Values(random, spec.Features)},
					{Mean: Values(random, spec.Features), Scale: Values(random, spec.Features)}}[random.IntN(4)]
				if seed%3 == 1 {
					model.Scaling.Curves = []dataset.Curve{
						{Feature: 0, From: []float32{-0.5, 0, 0.1, 0.7}, To: []float32{-2, 0, 1, 1.5}},
						{Feature: 1, From: []float32{0.2, 0.9}, To: []float32{0, 2}},
					}
				}
				model.Directed = random.IntN(3) == 0
				if random.IntN(3) == 0 {
					model.Encoding = &dataset.Encoding{WeightColumn: "weight"}
				}
				test(t, model, random)
			})
		}
	}
}

// New returns an untrained model whose classes are named by their numbers.
func New(spec models.Spec) *models.Model {
	model := &models.Model{Spec: spec, Weights: spec.Initial(1)}
	for class := range spec.Classes {
		model.Classes = append(model.Classes, strconv.Itoa(class))
	}
	return model
}

// Values draws numbers from 0.5 to 1.5.
func Values(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = 0.5 + random.Float32()
	}
	return values
}

// Data draws dense or sparse features and an edge list that suit a model.
func Data(random *rand.Rand, model *models.Model, nodes int) (dataset.Features, dataset.Edges) {
	features := dataset.Dense(model.Spec.Features, make([]float32, nodes*model.Spec.Features))
	for i := range features.Values {
		features.Values[i] = float32(random.IntN(2)) * (2*random.Float32() - 1)
	}
	if random.IntN(2) == 0 {
		features = features.ToSparse()
	}
	var edges dataset.Edges
	for range 3 * nodes / 2 {
		edges.Sources, edges.Targets = append(edges.Sources, random.Int32N(int32(nodes))), append(edges.Targets, random.Int32N(int32(nodes)))
	}
	if model.Encoding != nil {
		edges.Weights = Values(random, len(edges.Sources))
	}
	return features, edges
}

// Graph is Data as a graph.
func Graph(t *testing.T, random *rand.Rand, model *models.Model, nodes int) *dataset.Graph {
	features, edges := Data(random, model, nodes)
	graph, err := dataset.NewGraph(features, edges, model.Directed)
	require.NoError(t, err)
	return graph
}

// Worked is a model of one layer with logits that can be worked out by hand.
type Worked struct {
	Model  *models.Model
	Logits []float32
}

// OnAPath returns the path 0-1-2 with features 1, 2 and 4, a SAGE model that
// gives the neighbours' mean, and a GAT model whose scores reach 1,000.
func OnAPath(t *testing.T) (*dataset.Graph, []Worked) {
	graph, err := dataset.NewGraph(dataset.Dense(1, []float32{1, 2, 4}), dataset.Pairs([2]int32{0, 1}, [2]int32{1, 2}), false)
	require.NoError(t, err)
	with := func(spec models.Spec, weights ...float32) *models.Model {
		spec.Features, spec.Hidden, spec.Classes, spec.Layers, spec.Norm = 1, 2, 1, 1, "none"
		model := New(spec)
		model.Weights = weights
		return model
	}
	return graph, []Worked{{with(Kinds[1], 1, 0, 0), []float32{2, 2.5, 2}}, {with(Kinds[3], 1, 250, 0, 0), []float32{2, 4, 4}}}
}
