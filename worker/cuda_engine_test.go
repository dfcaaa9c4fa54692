//go:build kerfcuda

package worker_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/device/cuda"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/worker/internal/engine"
)

const features, classes = 24, 5

var kinds = modeltest.Kinds

// starredGraph has a hub, and features of which the given share is not zero.
func starredGraph(t *testing.T, density float64) *dataset.Graph {
	const nodes = 400
	random := rand.New(rand.NewPCG(1, 2))
	values, pairs := make([]float32, nodes*features), [][2]int32{}
	for i := range values {
		if random.Float64() < density {
			values[i] = float32(random.NormFloat64())
		}
	}
	for node := range int32(nodes) {
		pairs = append(pairs, [2]int32{0, node}, [2]int32{node, random.Int32N(nodes)}, [2]int32{node, random.Int32N(nodes)})
	}
	graph, err := dataset.NewGraph(dataset.Dense(features, values), dataset.Pairs(pairs...), false)
	require.NoError(t, err)
	if density < 1 {
		graph.Features = graph.Features.ToSparse()
	}
	for node := range nodes {
		graph.Labels[node], graph.Splits[node] = random.Int32N(classes), dataset.Split(random.IntN(4))
	}
	return graph
}

// answers is the first step and evaluation of a job, put together from its workers.
type answers struct {
	loss             float64
	gradient, logits []float64
}

func firstAnswers(t *testing.T, graph *dataset.Graph, a protocol.Assignment, devices ...device.Backend) answers {
	exchanges, err := exchange.Group(len(devices))
	require.NoError(t, err)
	partOf, weights := make([]int32, graph.Nodes()), a.Model.Initial(1)
	for node := range partOf {
		partOf[node] = int32(node % len(devices))
	}
	a.Owners = partOf[:len(devices)]
	gradients, predictions := make([]protocol.Gradient, len(devices)), make([]protocol.Predictions, len(devices))
	workers, ctx := errgroup.WithContext(t.Context())
	for rank, backend := range devices {
		defer exchanges[rank].Close()
		part := partition.Cut(graph, partOf, len(devices), rank)
		host := engine.Host{Backend: backend, Exchange: exchanges[rank], Parts: []partition.Source{part}}
		workers.Go(func() error {
			e, err := engine.Prepare(ctx, host, a)
			if err != nil {
				return err
			}
			defer e.Close()
			if gradients[rank], err = e.Step(ctx, protocol.Step{Number: 1, Weights: weights}); err != nil {
				return err
			}
			predictions[rank], err = e.Evaluate(ctx, protocol.Evaluate{Weights: weights, All: true, Want: protocol.Outputs})
			return err
		})
	}
	require.NoError(t, workers.Wait())

	width := a.Model.Classes
	all := answers{gradient: make([]float64, len(gradients[0].Values)), logits: make([]float64, graph.Nodes()*width)}
	for rank := range devices {
		all.loss += gradients[rank].Loss
		for i, value := range gradients[rank].Values {
			all.gradient[i] += float64(value)
		}
		for i, value := range predictions[rank].Values {
			all.logits[int(predictions[rank].Nodes[i/width])*width+i%width] = float64(value)
		}
	}
	return all
}

// distance is ‖got − want‖/‖want‖.
func distance(want, got []float64) float64 {
	var difference, size float64
	for i, value := range want {
		difference += (got[i] - value) * (got[i] - value)
		size += value * value
	}
	return math.Sqrt(difference / size)
}

// withTargets returns a graph whose classes have become numbers or tags.
func withTargets(graph *dataset.Graph, labels dataset.LabelType) *dataset.Graph {
	changed := *graph
	for node, class := range graph.Labels {
		switch labels {
		case dataset.NumberLabel:
			changed.Targets.Numbers = append(changed.Targets.Numbers, float64(class))
		case dataset.TagLabels:
			changed.Targets.TagOffsets = append(changed.Targets.TagOffsets, int32(node))
		}
	}
	if labels == dataset.TagLabels {
		changed.Targets.TagOffsets, changed.Targets.Tags = append(changed.Targets.TagOffsets, int32(graph.Nodes())), graph.Labels
	}
	return &changed
}

func TestTheLossAndFirstGradientAreTheCPUs(t *testing.T) {
	ways := []struct {
		name   string
		change func(a *protocol.Assignment)
	}{
		{"whole", func(*protocol.Assignment) {}},
		{"sampled", func(a *protocol.Assignment) { a.Fanout, a.BatchSize = []int{4, 3, -1}, 30 }},
		{"link", func(a *protocol.Assignment) { a.Task.Name = task.Link }},
		{"recommend", func(a *protocol.Assignment) {
			wanted := dataset.Adjacency{Offsets: []int32{0, 2, 2, 3}, Sources: []int32{5, 9, 7}}
			a.Task = task.Spec{Name: task.Recommend, Wanted: task.Wanted{Targets: wanted, Candidates: []int32{4, 5, 6, 7, 8, 9}}}
		}},
		{"distilled", func(a *protocol.Assignment) {
			a.Distillation = &protocol.Distillation{Teacher: a.Model, Weights: a.Model.Initial(2)}
			a.Task = task.Spec{Alpha: 0.7, Temperature: 2}
		}},
		{"number", func(a *protocol.Assignment) {
			a.Model.Classes, a.Task = 1, task.Spec{LabelType: dataset.NumberLabel, Scale: task.AmountScale{Deviation: 2}, Bend: 1}
		}},
		{"sampled tags", func(a *protocol.Assignment) {
			a.Task, a.Fanout, a.BatchSize = task.Spec{LabelType: dataset.TagLabels, Prior: make([]float32, classes)}, []int{4, 3, -1}, 30
		}},
		{"labels", func(a *protocol.Assignment) { a.Model.Labels = classes }},
		{"sampled labels", func(a *protocol.Assignment) { a.Model.Labels, a.Fanout, a.BatchSize = classes, []int{3}, 30 }},
	}
	d := open(t)
	for layout, graph := range map[string]*dataset.Graph{"dense": starredGraph(t, 1), "sparse": starredGraph(t, 0.05)} {
		for i, spec := range kinds {
			for j, way := range ways {
				t.Run(fmt.Sprintf("%s/%s/%s", layout, modeltest.Name(spec), way.name), func(t *testing.T) {
					spec.Features, spec.Hidden, spec.Classes, spec.Layers = features, 32, classes, 3
					spec.Norm, spec.Residual = []string{"batch", "layer", "none"}[(i+j)%3], j%2 == 0
					a := protocol.Assignment{Model: spec, Seed: 3, Dropout: models.Dropout{Input: 0.2 * float64((i+j)%2), Hidden: 0.5, Attention: 0.3}}
					way.change(&a)
					graph := withTargets(graph, a.Task.LabelType)
					want := firstAnswers(t, graph, a, cpu.New(1))
					for _, team := range [][]device.Backend{{d}, {cpu.New(1), d}} {
						got := firstAnswers(t, graph, a, team...)
						require.NoError(t, d.Check())
						require.InEpsilon(t, want.loss, got.loss, 1e-5)
						require.Less(t, distance(want.gradient, got.gradient), 1e-4)
						require.Less(t, distance(want.logits, got.logits), 1e-5)
					}
				})
			}
		}
	}
}

func open(t testing.TB) *cuda.Device {
	d, err := cuda.Open(0)
	require.NoError(t, err)
	t.Cleanup(func() {
		d.Reset()
		require.NoError(t, d.Check())
	})
	return d
}
