package task

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// solitary is the Peers, and the Halo, of the only worker.
type solitary struct {
	backend device.Backend
	nodes   []int32
}

func (solitary) AllReduce([]float64) error    { return nil }
func (s solitary) AllNodes() ([]int32, error) { return s.nodes, nil }
func (solitary) Release()                     {}

func (s solitary) Halo(rows, _ []int32) ([]int32, Halo, error) { return rows, s, nil }

func (s solitary) Fetch(own device.Matrix) (device.Matrix, error) {
	return s.backend.Wrap(0, own.Cols(), nil, nil), nil
}

func (solitary) Return(own, halo device.Matrix) (device.Matrix, error) {
	halo.Release()
	return own, nil
}

// scripts/oracle.py writes and describes the file.
func TestTheSampledSoftmaxIsPyTorchs(t *testing.T) {
	var oracle struct {
		Outputs, Gradient [][]float32
		Targets           [][]int32
		Candidates        []int32
		Seed              uint64
		Step              int
		Loss              float64
	}
	text, err := os.ReadFile("testdata/sampled-softmax.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &oracle))

	wanted := Wanted{Targets: graph.Adjacency{Offsets: []int32{0}}, Candidates: oracle.Candidates}
	for _, targets := range oracle.Targets {
		wanted.Targets.Sources = append(wanted.Targets.Sources, targets...)
		wanted.Targets.Offsets = append(wanted.Targets.Offsets, int32(len(wanted.Targets.Sources)))
	}
	backend, nodes := cpu.New(1), graph.Span(0, len(oracle.Outputs))
	rows := Rows{Nodes: nodes, Splits: make([]graph.Split, len(nodes))}
	shard := Shard{Rows: rows, Backend: backend, Peers: solitary{backend, nodes}, Seed: oracle.Seed}
	objective, err := Of(Recommend).Objective(Spec{Wanted: wanted}, shard)
	require.NoError(t, err)
	batch, err := objective.Batch(oracle.Step, nil)
	require.NoError(t, err)
	var loss float64
	gradient, err := batch.Loss(backend.Wrap(len(nodes), len(oracle.Outputs[0]), slices.Concat(oracle.Outputs...), nil), &loss)
	require.NoError(t, err)
	require.InEpsilon(t, oracle.Loss, loss, 1e-5)
	require.InDeltaSlice(t, slices.Concat(oracle.Gradient...), ReadAll(backend, gradient).Values, 1e-5)
}
