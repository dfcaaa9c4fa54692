//go:build kerfcuda

package worker_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/device/cuda"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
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

// withTargets returns a graph whose classes have become the labels of a task.
func withTargets(graph *dataset.Graph, a protocol.Assignment) *dataset.Graph {
	changed := *graph
	labels := a.Task.LabelType
	changed.Labels = slices.Clone(graph.Labels)
	for node, class := range graph.Labels {
		changed.Labels[node] %= int32(a.Model.Classes)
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

type way struct {
	name   string
	change func(a *protocol.Assignment)
}

// Every architecture takes the common ways. The rare ones add nothing that depends on more than whether a product comes first.
var ways = slices.Concat(commonWays, rareWays)

var commonWays = []way{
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

var rareWays = []way{
	{"sampled link", func(a *protocol.Assignment) { a.Task.Name, a.Fanout, a.BatchSize = task.Link, []int{2}, 30 }},
	{"distilled tags", func(a *protocol.Assignment) {
		a.Distillation = &protocol.Distillation{Teacher: a.Model, Weights: a.Model.Initial(2)}
		a.Task = task.Spec{LabelType: dataset.TagLabels, Prior: make([]float32, classes), Alpha: 0.7, Temperature: 2}
	}},
	{"distilled number", func(a *protocol.Assignment) {
		a.Model.Classes, a.Fanout, a.BatchSize = 1, []int{3}, 30
		a.Distillation = &protocol.Distillation{Teacher: a.Model, Weights: a.Model.Initial(2)}
		a.Task = task.Spec{LabelType: dataset.NumberLabel, Scale: task.AmountScale{Deviation: 2}, Bend: 0.2, Alpha: 0.5}
	}},
	{"two classes", func(a *protocol.Assignment) { a.Model.Classes = 2 }},
	{"cached in chunks", func(a *protocol.Assignment) {
		a.Fanout, a.BatchSize, a.Memory = []int{3}, 30, protocol.Memory{ChunkSize: 2000, FeaturesOnHost: 0.7}
	}},
	{"edges on the host", func(a *protocol.Assignment) {
		a.Fanout, a.BatchSize, a.Memory = []int{3}, 30, protocol.Memory{EdgesOnHost: true, FeaturesOnHost: 0.5}
	}},
}

func TestTheLossAndFirstGradientAreTheCPUs(t *testing.T) {
	d := open(t)
	for layout, graph := range map[string]*dataset.Graph{"dense": starredGraph(t, 1), "sparse": starredGraph(t, 0.05)} {
		for i, spec := range kinds {
			for j, way := range ways {
				if j >= len(commonWays) && i != 1 && spec.Architecture != "gat" {
					break
				}
				t.Run(fmt.Sprintf("%s/%s/%s", layout, modeltest.Name(spec), way.name), func(t *testing.T) {
					spec.Features, spec.Hidden, spec.Classes, spec.Layers = features, 32, classes, 3
					spec.Norm, spec.Residual = []string{"batch", "layer", "none"}[(i+j)%3], j%2 == 0
					a := protocol.Assignment{Model: spec, Seed: 3, Dropout: models.Dropout{Input: 0.2 * float64((i+j)%2), Hidden: 0.5, Attention: 0.3}}
					way.change(&a)
					graph := withTargets(graph, a)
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

// alone returns the engine of a job that has one worker.
func alone(t *testing.T, backend device.Backend, graph *dataset.Graph, a protocol.Assignment) *engine.Engine {
	exchanges, err := exchange.Group(1)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, exchanges[0].Close()) })
	a.Owners = []int32{0}
	part := partition.Cut(graph, make([]int32, graph.Nodes()), 1, 0)
	e, err := engine.Prepare(t.Context(), engine.Host{Backend: backend, Exchange: exchanges[0], Parts: []partition.Source{part}}, a)
	require.NoError(t, err)
	return e
}

func TestASecondStepAndScoresAndAnswersAreTheCPUs(t *testing.T) {
	d, starred := open(t), starredGraph(t, 1)
	for _, way := range ways {
		t.Run(way.name, func(t *testing.T) {
			spec := kinds[0]
			spec.Features, spec.Hidden, spec.Classes, spec.Layers, spec.Norm = features, 6, classes, 2, "batch"
			a := protocol.Assignment{Model: spec, Seed: 3}
			way.change(&a)
			a.Task.Validation, a.Task.Scored, a.Task.LinkOffset = holdout.Pairs{1, 2, 3, 4}, []int32{3, 8}, 0.5
			a.Task.Kinds = slices.Repeat(holdout.Kinds{1, 2}, starred.Nodes()/2)
			graph, weights := withTargets(starred, a), a.Model.Initial(1)
			results := func(backend device.Backend) (all [][]float64) {
				e := alone(t, backend, graph, a)
				defer e.Close()
				for number := range 2 {
					g, err := e.Step(t.Context(), protocol.Step{Number: 1 + number, Weights: weights})
					require.NoError(t, err)
					scores, err := e.Evaluate(t.Context(), protocol.Evaluate{Weights: weights})
					require.NoError(t, err)
					all = append(all, []float64{g.Loss}, widened(g.Values), widened(g.Statistics), append(byNode(scores), scores.Sums...))
				}
				request := protocol.Evaluate{Weights: weights, All: true, Want: protocol.Answers}
				request.Calibration.Temperature = 2
				if a.Task.LabelType != dataset.ClassLabel || a.Task.Name == task.Recommend {
					request.Want = protocol.Outputs
				}
				answers, err := e.Evaluate(t.Context(), request)
				require.NoError(t, err)
				return append(all, byNode(answers))
			}
			got := results(d)
			require.NoError(t, d.Check())
			for i, want := range results(cpu.New(1)) {
				require.Len(t, got[i], len(want))
				require.Less(t, distance(want, got[i]), 1e-4, i)
			}
		})
	}
}

func widened(values []float32) (wide []float64) {
	for _, value := range values {
		wide = append(wide, float64(value))
	}
	return wide
}

// byNode returns the values of some predictions in the order of their nodes, if they name any.
func byNode(p protocol.Predictions) (values []float64) {
	if len(p.Nodes) == 0 {
		return widened(p.Values)
	}
	width := len(p.Values) / len(p.Nodes)
	for _, node := range slices.Sorted(slices.Values(p.Nodes)) {
		values = append(values, widened(p.Values[slices.Index(p.Nodes, node)*width:][:width])...)
	}
	return values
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
