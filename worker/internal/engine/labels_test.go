package engine

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// labelJob is a randomJob whose model reads labels. Every other one is sampled.
func labelJob(t *testing.T, seed uint64, kind models.Spec) (*dataset.Graph, protocol.Assignment, protocol.Step) {
	data, a, _ := randomJob(t, seed, kind)
	a.Model.Labels, a.Model.Hidden, a.Distillation, a.Task = a.Model.Classes, min(a.Model.Hidden, 26), nil, task.Spec{}
	if seed%2 == 1 {
		a.Fanout, a.BatchSize = []int{3}, 30
	}
	return data, a, protocol.Step{Number: 2, Weights: a.Model.Initial(seed)}
}

func TestLabelInputIsExactAndReadsOnlyTrainingLabels(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, seed uint64, kind models.Spec) {
		data, a, step := labelJob(t, seed, kind)
		one := whole(t, data, a)
		want, logits := one.step(step), one.logits(step.Weights)

		model := modeltest.New(a.Model)
		model.Weights, data.Classes = step.Weights, model.Classes
		predicted, err := model.Logits(t.Context(), data)
		require.NoError(t, err)
		require.Less(t, distance(logits, predicted), 1e-5, "predict repeats the workers")

		partOf := make([]int32, data.Nodes())
		for node, split := range data.Splits {
			partOf[node] = int32(node % 5)
			if split != dataset.Train {
				data.Labels[node] = (data.Labels[node] + 1) % int32(a.Model.Classes)
			}
		}
		many := newTeam(t, data, partOf, 3, 1, a)
		got := many.step(step)
		require.InEpsilon(t, want.Loss, got.Loss, 1e-5)
		require.Less(t, distance(want.Values, got.Values), 1e-3)
		require.Less(t, distance(logits, many.logits(step.Weights)), 1e-5)

		held := many.engines[0].backend.(*cpu.Device).InUse()
		require.Equal(t, got, many.step(step), "a step is a pure function")
		require.Equal(t, held, many.engines[0].backend.(*cpu.Device).InUse())
	})
}

func TestNoNodeSeesItsOwnLabel(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, seed uint64, kind models.Spec) {
		data, a, step := labelJob(t, seed, kind)
		a.Model.Layers, a.Model.Hidden = 3, 26
		weights, classes := a.Model.Initial(seed), a.Model.Classes
		// outputs returns what a student is taught, and the outputs that the loss of a step reads.
		outputs := func() (taught task.Table, inStep map[int32][]float32) {
			e := whole(t, data, a).engines[0]
			v, b := e.views[graph.Training], e.newBatch(step.Number)
			s, err := e.join(graph.Training)
			require.NoError(t, err)
			byRow, err := e.teacherOutputs(s, &protocol.Distillation{Teacher: a.Model, Weights: weights})
			require.NoError(t, err)
			taught = task.NewTable(data.Nodes(), classes)
			taught.Set(s.Nodes, byRow.Values)

			b.input.Pass.Weights = weights
			require.NoError(t, v.Run(&b.input.Pass, b.input.Values, v.Static, len(v.Nodes)))
			logits := b.input.Values[v.Output().Index]
			values := task.ReadAll(e.backend, logits)
			gradient, err := b.terms.Loss(logits, new(float64))
			require.NoError(t, err)
			slopes := task.ReadAll(e.backend, gradient)
			inStep = map[int32][]float32{}
			for row, node := range b.input.Pass.Nodes[0] {
				if row < gradient.Rows() && slices.Max(slopes.Row(int32(row))) > 0 {
					inStep[node] = values.Row(int32(row))
				}
			}
			return taught, inStep
		}
		taught, inStep := outputs()
		require.NotEmpty(t, inStep)
		var last int32
		for node := range inStep {
			last = max(last, node)
		}
		data.Labels[last] = (data.Labels[last] + 1) % int32(classes)
		taughtAfter, inStepAfter := outputs()
		require.Equal(t, inStep, inStepAfter)
		require.Equal(t, taught.Row(last), taughtAfter.Row(last))
		if a.Model.NeedsEdges() {
			require.NotEqual(t, taught.Values, taughtAfter.Values, "its neighbours do read it")
		}
	})
}

// The halves of the input must act as one matrix would in a PyG module with more input channels.
func TestLabelsActAsFurtherFeatures(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, seed uint64, kind models.Spec) {
		data, a, step := labelJob(t, seed, kind)
		a.Dropout.Input, a.Fanout = 0, nil
		got := whole(t, data, a).step(step)

		shown := dataset.Dense(a.Model.Labels, make([]float32, data.Nodes()*a.Model.Labels))
		for node, split := range data.Splits {
			if split == dataset.Train && !task.ShowInStep(a.Seed, step.Number).Hides(int32(node)) {
				shown.Values[node*shown.Cols+int(data.Labels[node])], data.Splits[node] = 2, dataset.NoSplit
			}
		}
		data.Features = graph.Beside(data.Features, shown, false)
		a.Model.Features, a.Model.Labels = data.Features.Cols, 0
		want := whole(t, data, a).step(step)
		require.InEpsilon(t, want.Loss, got.Loss, 1e-5)
		require.Less(t, distance(want.Values, got.Values), 1e-3)
	})
}
