package models

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/program"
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

// Logits returns a row of Spec.Classes values for each of the graph's nodes.
// Like all inference, it changes neither the model nor the graph, and may run
// in several goroutines at once.
func (m *Model) Logits(ctx context.Context, graph *dataset.Graph) ([]float32, error) {
	if err := m.checkGraph(graph); err != nil {
		return nil, err
	}
	whole := program.Hop{Adjacency: graph.Adjacency, Own: graph.Nodes(), Degrees: graph.Adjacency.Degrees}
	return m.run(ctx, graph.Features, m.knownOf(graph, nil), whole)
}

// run computes the logits of the first hop's targets. The last hop that is given stands for all farther ones too.
func (m *Model) run(ctx context.Context, features dataset.Features, known task.Rows, hops ...program.Hop) ([]float32, error) {
	if features.Rows == 0 {
		return nil, nil
	}
	options := program.Options{Sparse: features.Sparse() && m.Scaling.Mean == nil} // a mean fills them
	if len(hops) > 0 && features.Rows > 2*hops[len(hops)-1].Adjacency.Nodes() {
		options.Schedule = program.Sampled
	}
	p := program.Compile(m.Spec, options)
	if p.Dense {
		features = features.ToDense()
	}
	backend := cpu.New(runtime.GOMAXPROCS(0))
	defer backend.Reset()
	pass := &program.Pass{Backend: backend, Weights: m.Weights}
	for hop := range p.Hops() {
		if hop >= len(hops) {
			pass.Blocks = append(pass.Blocks, pass.Blocks[hop-1])
			continue
		}
		if edges := int64(len(hops[hop].Sources)) + int64(features.Rows); program.SelfLoops(p.Weightings) && edges > math.MaxInt32 {
			return nil, fault.Inputf("the graph has %d edges with self loops, and one pass takes at most %d; predict it part by part", edges, math.MaxInt32)
		}
		pass.Blocks = append(pass.Blocks, program.NewBlock(backend, hops[hop], noHalo{ctx, backend}, p.Weightings))
	}
	x := m.scaled(backend, features)
	forward := func(labels program.Labels) ([]float32, error) {
		values := p.Start(x)
		p.Show(values, labels, nil)
		if err := p.Run(pass, values, 1, len(p.Nodes)); err != nil {
			return nil, err
		}
		output := values[p.Output().Index]
		logits := pages.Make[float32](output.Rows() * output.Cols())
		backend.Drain(output, logits)
		return logits, ctx.Err()
	}
	if !m.ReadsLabels() {
		return forward(nil)
	}
	targets := features.Rows
	if len(hops) > 0 {
		targets = hops[0].Adjacency.Nodes()
	}
	return m.withLabels(backend, known, targets, func(labels program.Labels) ([]float32, error) {
		x.Retain() // each pass takes it over
		return forward(labels)
	})
}

// scaled puts the normalised features on the device.
func (m *Model) scaled(backend device.Backend, features dataset.Features) device.Matrix {
	scaling := m.Scaling
	if features.Sparse() || scaling.Rows || scaling.Curves != nil {
		features.Values = slices.Clone(features.Values)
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
