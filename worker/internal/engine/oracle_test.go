package engine

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
)

// oracle is what PyG computed for one model. scripts/oracle.py writes and describes the files.
type oracle struct {
	Spec        models.Spec
	Directed    bool
	Rate, Decay float64
	Task        task.Spec
	Teacher     float32 // the factor that makes a teacher of the first weights, or 0

	graph                          *dataset.Graph
	first, gradient, last          []float32 // in the model's layout
	losses, firstLogits, endLogits []float32
}

func readOracle(t *testing.T, path string) *oracle {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	_, header, err := safetensors.ReadMetadata(content)
	require.NoError(t, err)
	o := new(oracle)
	require.NoError(t, json.Unmarshal([]byte(header.Metadata()["case"]), o))
	file, err := safetensors.Deserialize(content)
	require.NoError(t, err)
	tensors := map[string][]float32{}
	for _, named := range file.Tensors() {
		tensors[named.Name] = make([]float32, named.TensorView.DataLen()/4)
		_, err := binary.Decode(named.TensorView.Data(), binary.LittleEndian, tensors[named.Name])
		require.NoError(t, err)
	}
	take := func(name string) []float32 {
		defer delete(tensors, name)
		return tensors[name]
	}

	o.readGraph(t, take)
	logits := take("logits")
	o.losses, o.firstLogits, o.endLogits = take("losses"), logits[:len(logits)/2], logits[len(logits)/2:]
	layout := o.Spec.Layout()
	o.first, o.gradient, o.last = make([]float32, layout.Size), make([]float32, layout.Size), make([]float32, layout.Size)
	for _, tensor := range layout.Tensors {
		view, found := file.Tensor(tensor.Name)
		require.True(t, found, "PyG has no %s", tensor.Name)
		require.Equal(t, fmt.Sprint(view.Shape()[1:]), fmt.Sprint(tensor.Shape), tensor.Name)
		o.place(tensor, take(tensor.Name))
	}
	require.Empty(t, tensors, "PyG has tensors that the layout lacks")
	return o
}

// edgesOf and featuresOf read the tensors whose names have a suffix.
func edgesOf(take func(name string) []float32, suffix string) dataset.Edges {
	ends := integers(take("edge_index" + suffix))
	return dataset.Edges{Sources: ends[:len(ends)/2], Targets: ends[len(ends)/2:], Weights: take("edge_weight" + suffix)}
}

func featuresOf(take func(name string) []float32, suffix string, width int) dataset.Features {
	features := dataset.Dense(width, take("x"+suffix))
	if slices.Contains(features.Values, 0) {
		return features.ToSparse()
	}
	return features
}

func (o *oracle) unlabelledGraph(take func(name string) []float32) (*dataset.Graph, error) {
	features, schema := []dataset.Features{featuresOf(take, "", o.Spec.Features)}, o.Spec.Schema
	if !schema.Typed() {
		edges := edgesOf(take, "")
		for i := 0; i < len(edges.Weights) && !o.Directed; i++ {
			edges.Weights[i] /= 2 // PyG lists an edge from both ends, and repeats add up
		}
		return dataset.NewGraph(features[0], edges, o.Directed)
	}
	for index, nodeType := range schema.Types[1:] {
		features = append(features, featuresOf(take, fmt.Sprint("_", index+1), nodeType.Features))
	}
	lists := make([]dataset.Edges, len(schema.Relations))
	for index := range lists {
		lists[index] = edgesOf(take, fmt.Sprint("_", index))
	}
	return dataset.NewTypedGraph(schema, features, lists)
}

func (o *oracle) readGraph(t *testing.T, take func(name string) []float32) {
	var err error
	o.graph, err = o.unlabelledGraph(take)
	require.NoError(t, err)
	copy(o.graph.Labels, integers(take("y")))
	o.graph.Targets = targetsOf(o.Task.LabelType, take("targets"), o.Spec.Classes)
	for node, label := range o.graph.Labels {
		if label != dataset.Unlabelled {
			o.graph.Splits[node] = dataset.Train
		}
	}
}

// targetsOf reads a number for each node, or a row of 0 and 1.
func targetsOf(labels dataset.LabelType, values []float32, width int) (t dataset.Targets) {
	switch labels {
	case dataset.NumberLabel:
		for _, value := range values {
			t.Numbers = append(t.Numbers, float64(value))
		}
	case dataset.TagLabels:
		ones := new(dataset.Dense(width, values)).ToSparse()
		t.TagOffsets, t.Tags = ones.Offsets, ones.Columns
	}
	return t
}

func (o *oracle) assignment() protocol.Assignment {
	a := protocol.Assignment{Model: o.Spec, Sets: o.graph.Sets, Task: o.Task}
	a.Task.Prior = make([]float32, o.Spec.Classes)
	if o.Teacher != 0 {
		a.Distillation = &protocol.Distillation{Teacher: o.Spec}
		for _, weight := range o.first {
			a.Distillation.Weights = append(a.Distillation.Weights, o.Teacher*weight)
		}
	}
	return a
}

// place copies a tensor's three stacked states into the flat ones.
func (o *oracle) place(tensor program.Tensor, stacked []float32) {
	for state, flat := range [][]float32{o.first, o.gradient, o.last} {
		held := tensor.Span.In(flat)
		for i := range held {
			held[i] = stacked[state*len(held)+tensor.Position(i)]
		}
	}
}

func integers(values []float32) (whole []int32) {
	for _, value := range values {
		whole = append(whole, int32(value))
	}
	return whole
}

// train runs the coordinator's job, and so its optimiser, with the team as its one worker.
func (o *oracle) train(m *team) (losses, weights []float32) {
	worker := job.Worker{Name: "team", ID: "team", Capacity: 1}
	schedule := job.NewSchedule([]job.Worker{worker}, func([]int, []string) []int32 { return []int32{0} }, func() float64 { return 0 })
	state := job.Fresh(slices.Clone(o.first))
	schedule.Spread(job.New(job.Plan{
		Parts: make([]protocol.PartFile, 1), Trainable: o.Spec.Layout().Trainable,
		LearningRate: o.Rate, WeightDecay: o.Decay, Epochs: len(o.losses), Evaluator: task.Of(task.Node).Evaluator(task.Data{}),
	}, state))
	for !state.Stopped {
		request := schedule.Output().Orders[0].Request
		reply := &protocol.Reply{Ticket: request.Ticket, Ready: &protocol.Ready{}}
		if request.Step != nil {
			reply.Ready, reply.Gradient = nil, new(m.step(*request.Step))
			losses = append(losses, float32(reply.Gradient.Loss))
		}
		require.NoError(m.t, schedule.Receive(worker, reply))
	}
	return losses, state.Best
}

func TestLogitsGradientsAndTenAdamStepsEqualPyGs(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.safetensors")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		for _, split := range []struct{ parts, workers int }{{1, 1}, {5, 3}} {
			t.Run(fmt.Sprint(strings.TrimSuffix(filepath.Base(path), ".safetensors"), split), func(t *testing.T) {
				o := readOracle(t, path)
				partOf := randomParts(rand.New(rand.NewPCG(1, 2)), o.graph.Nodes(), split.parts)
				m := newTeam(t, o.graph, partOf, split.workers, 1, o.assignment())

				require.InDeltaSlice(t, o.firstLogits, m.logits(o.first), 1e-5, "logits")
				step := m.step(protocol.Step{Weights: o.first})
				require.InDeltaSlice(t, o.gradient, append(step.Values, step.Statistics...), 1e-5, "gradient and batch statistics")

				losses, weights := o.train(m)
				require.InDeltaSlice(t, o.losses, losses, 1e-5, "losses")
				require.InDeltaSlice(t, o.last, weights, 1e-5, "weights and running statistics")
				require.InDeltaSlice(t, o.endLogits, m.logits(weights), 1e-5, "logits after training")
			})
		}
	}
}
