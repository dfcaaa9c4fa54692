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
	"github.com/kerf-gnn/kerf/internal/steps"
)

// LoadGraph reads a graph as the model's training read its own: with the same
// feature encoding and direction of edges. Labels and edges may be missing.
func (m *Model) LoadGraph(ctx context.Context, options dataset.Options) (*dataset.Graph, error) {
	if m.Spec.NeedsEdges() && options.Nodes != "" && options.Edges == "" {
		return nil, fault.Inputf("--nodes needs --edges, because the model reads each node's neighbours; " +
			"only a model of --student mlp predicts without them")
	}
	options.Predicting, options.Encoding, options.Directed = true, m.Encoding, options.Directed || m.Directed
	graph, err := dataset.Load(ctx, options)
	if err != nil {
		return nil, err
	}
	return graph, m.checkWidth(graph.Features.Cols)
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
	if err := m.checkWidth(graph.Features.Cols); err != nil {
		return nil, err
	}
	degrees := func() []float32 { return steps.Degrees(graph.Adjacency) }
	rows := slices.Repeat([]int{graph.Nodes()}, m.Spec.Layers+1)
	return m.run(ctx, graph.Features, graph.Adjacency, degrees, rows)
}

// run computes the logits of the first rows. Layer l reads rows[l] rows and writes rows[l+1].
func (m *Model) run(ctx context.Context, features dataset.Features, adjacency dataset.Adjacency, degrees func() []float32, rows []int) ([]float32, error) {
	targets := rows[m.Spec.Layers]
	if targets == 0 {
		return nil, nil
	}
	if edges := int64(len(adjacency.Sources)) + int64(rows[0]); m.Spec.Weighting().Loops() && edges > math.MaxInt32 {
		return nil, fault.Inputf("the graph has %d edges with self loops, and one pass takes at most %d; predict it part by part", edges, math.MaxInt32)
	}
	backend := cpu.New(runtime.GOMAXPROCS(0))
	defer backend.Reset()
	pass := steps.Pass{Backend: backend, Weights: m.Weights}
	if m.Spec.NeedsEdges() {
		weighted := m.Spec.Weighting().Apply(adjacency, degrees())
		for layer := range m.Spec.Layers {
			edges := device.Edges{Adjacency: weighted, Own: rows[layer]}
			edges.Offsets = edges.Offsets[:rows[layer+1]+1]
			pass.Blocks = append(pass.Blocks, steps.Block{Graph: backend.Graph(edges), Halo: noHalo{ctx, backend}})
		}
	}
	x, sparse := m.scaled(backend, features)
	chain := m.Spec.Program(Input{Sparse: sparse, Narrowing: rows[0] > 2*rows[1]}).Steps
	state, err := steps.Run(pass, chain, len(chain), steps.State{X: x})
	if err != nil {
		return nil, err
	}
	logits := pages.Make[float32](targets * m.Spec.Classes)
	backend.Drain(state.X, logits)
	return logits, ctx.Err()
}

// scaled puts the normalised features on the device.
func (m *Model) scaled(backend device.Backend, features dataset.Features) (x device.Matrix, sparse bool) {
	scaling := m.Scaling
	if features.Sparse() || scaling.Rows {
		features.Values = slices.Clone(features.Values)
		scaling.Apply(&features)
		scaling = dataset.Scaling{}
	}
	if features.Sparse() {
		return backend.Load(features), true
	}
	// Dense columns are scaled as they are read, which saves a copy of them all.
	x = backend.Wrap(features.Rows, features.Cols, features.Values, nil)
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
	return x, false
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

func (noHalo) Return(own, halo device.Matrix) (device.Matrix, error) {
	halo.Release()
	return own, nil
}
