package models

import (
	"context"
	"runtime"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
)

// LoadGraph reads a graph as the model's training read its own: with the same
// feature encoding and direction of edges. Labels and edges may be missing.
func (m *Model) LoadGraph(ctx context.Context, options dataset.Options) (*dataset.Graph, error) {
	if m.Encoding.FromGraph() != nil && options.Nodes != "" && options.Edges == "" {
		return nil, fault.Inputf("--nodes needs --edges, because the model makes features from them (--graph-features)")
	}
	if m.Spec.NeedsEdges() && options.Nodes != "" && options.Edges == "" {
		return nil, fault.Inputf("--nodes needs --edges, because the model reads each node's neighbours; " +
			"only a model of --student mlp predicts without them")
	}
	options.Predicting, options.Encoding, options.Directed = true, m.Encoding, options.Directed || m.Directed
	options.LabelType = m.LabelType.String()
	if m.ReadsLabels() {
		options.TrainedSplit = &m.Split
	}
	graph, err := dataset.Load(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := m.checkWidth(graph.Features.Cols); err != nil {
		return nil, err
	}
	return graph, m.adoptLabels(graph, options)
}

func (m *Model) checkWidth(features int) error {
	if features != m.Spec.Features {
		return fault.Inputf("the model takes %d features and the data has %d; give it the kind of data that it was trained on", m.Spec.Features, features)
	}
	return nil
}

// Predict returns the answer for each of the graph's nodes.
func (m *Model) Predict(ctx context.Context, graph *dataset.Graph) ([]Answer, error) {
	logits, err := m.Logits(ctx, graph)
	if err != nil {
		return nil, err
	}
	return m.Answers(logits)
}

// Logits returns a row of Spec.Classes values for each of the graph's nodes, or of a typed graph's examples.
// Like all inference, it changes neither the model nor the graph, and may run
// in several goroutines at once.
func (m *Model) Logits(ctx context.Context, data *dataset.Graph) ([]float32, error) {
	if err := m.checkGraph(data); err != nil {
		return nil, err
	}
	whole := &excerpt{features: data.FeaturesByType(), hops: []program.Hop{{Adjacency: data.Adjacency, Own: data.Nodes(), Degrees: data.Adjacency.Degrees}}}
	if data.Schema.Typed() {
		whole.grouping = data.Sets.Group(graph.Span(0, data.Nodes()))
	}
	return m.run(ctx, whole, m.knownOf(data, nil))
}

// run computes the logits of the nodes that an excerpt answers.
func (m *Model) run(ctx context.Context, x *excerpt, known task.Rows) ([]float32, error) {
	if x.features[0].Rows == 0 {
		return nil, nil
	}
	p := program.Compile(m.Spec, x.options(m.Scaling))
	backend := cpu.New(runtime.GOMAXPROCS(0))
	defer backend.Reset()
	blocks, err := x.blocks(ctx, backend, p)
	if err != nil {
		return nil, err
	}
	pass, inputs := &program.Pass{Backend: backend, Weights: m.Weights, Blocks: blocks}, make([]device.Matrix, len(x.features))
	for nodeType, features := range x.features {
		if p.Dense {
			features = dense(features)
		}
		var scaling dataset.Scaling
		if nodeType == 0 {
			scaling = m.Scaling
		}
		inputs[nodeType] = scaled(backend, features, scaling)
	}
	forward := func(labels program.Labels) ([]float32, error) {
		values := p.Start(inputs...)
		p.Show(values, labels, nil)
		if err := p.Run(pass, values, 0, len(p.Nodes)); err != nil {
			return nil, err
		}
		output := values[p.Output().Index]
		logits := scratch.Array[float32](output.Rows() * output.Cols())
		backend.Drain(output, logits)
		return logits, ctx.Err()
	}
	if !m.ReadsLabels() {
		return forward(nil)
	}
	return m.withLabels(backend, known, x.answered(), func(labels program.Labels) ([]float32, error) {
		for _, input := range inputs {
			input.Retain() // each pass takes it over
		}
		return forward(labels)
	})
}

// InferenceBytes returns a bound on the memory that Logits takes beside the graph.
func (m *Model) InferenceBytes(data *dataset.Graph) int64 {
	const word, perNode = 4, 4 // degrees, their factors and offsets
	p := program.Compile(m.Spec, program.Options{Sparse: data.Features.Sparse()})
	nodes, edges := int64(data.Nodes()), int64(len(data.Adjacency.Sources))
	words := nodes*int64(p.WidestMoment()+m.Spec.Classes+perNode) + 2*(edges+nodes)*int64(len(p.Weightings))
	switch f := &data.Features; {
	case f.Sparse() && (p.Dense || m.Scaling.Mean != nil):
		words += int64(f.Rows) * int64(f.Cols)
	case f.Sparse() || m.Scaling.Rows || m.Scaling.Curves != nil:
		words += int64(len(f.Values))
	}
	return word * words
}

// dense is ToDense, into a scratch file if the plan says so.
func dense(features dataset.Features) dataset.Features {
	if !features.Sparse() {
		return features
	}
	out := dataset.Features{Cols: features.Cols, Values: scratch.Array[float32](features.Rows * features.Cols)[:0]}
	for row := range features.Rows {
		out.AppendRow(&features, row)
	}
	return out
}

// scaled puts the normalised features on the device.
func scaled(backend device.Backend, features dataset.Features, scaling dataset.Scaling) device.Matrix {
	if features.Sparse() || scaling.Rows || scaling.Curves != nil {
		if features.Sparse() && scaling.Mean != nil {
			features = dense(features)
		} else {
			given := features.Values
			features.Values = scratch.Array[float32](len(given))
			scratch.Copy(features.Values, given)
		}
		scaling.Apply(&features)
		scaling = dataset.Scaling{}
	}
	if features.Sparse() {
		return backend.Load(features)
	}
	// Dense columns are scaled as they are read, which saves a copy of them all.
	x := backend.Wrap(features.Rows, features.Cols, features.Values, nil)
	if scaling.Mean != nil {
		shift := slices.Clone(scaling.Mean)
		for i := range shift {
			shift[i] = -shift[i]
		}
		x = backend.Affine(x, nil, shift)
	}
	if scaling.Scale != nil {
		x = backend.Affine(x, scaling.Scale, nil)
	}
	return x
}

// noHalo is the halo of a process that holds every source. Each layer asks
// for it, which makes it the place to give up.
type noHalo struct {
	ctx     context.Context
	backend device.Backend
}

func (h noHalo) Fetch(x device.Matrix) (device.Matrix, error) {
	return h.backend.Wrap(0, x.Cols(), nil, nil), h.ctx.Err()
}

func (noHalo) Release() {}

func (noHalo) Return(own, halo device.Matrix) (device.Matrix, error) {
	halo.Release()
	return own, nil
}
