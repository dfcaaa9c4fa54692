package engine

import (
	"runtime/debug"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
)

// chunkSize bounds the rows, at eight edges each, and edges that one round of
// a layered pass computes, and with them its halo. Tests lower it.
var chunkSize = 1 << 18

// logits goes layer by layer, a chunk of rows at a time. It stores all rows
// only of the values that cross edges, and never a whole halo.
func (v *sampledView) logits(weights []float32) (device.Matrix, error) {
	chunks, err := v.chunks()
	if err != nil {
		return nil, err
	}
	v.backend.Trim()
	chain := v.spec.Program(models.Input{Sparse: v.sparse, Layered: true}).Steps
	count := untilNeighbours(chain)
	state, err := steps.Run(steps.Pass{Backend: v.backend, Weights: weights}, chain, count, steps.State{X: v.features.Retain()})
	for chain = chain[count:]; len(chain) > 0 && err == nil; chain = chain[count:] {
		count = 1 + untilNeighbours(chain[1:])
		state, err = v.sweep(weights, chain, count, chunks, state)
		if v.backend.Trim(); len(chunks) > 64 {
			debug.FreeOSMemory() // the layer before may be gigabytes
		}
	}
	return state.X, err
}

func untilNeighbours(chain []steps.Step) int {
	if i := slices.IndexFunc(chain, steps.ReadsNeighbours); i >= 0 {
		return i
	}
	return len(chain)
}

// chunks returns the first row of each chunk and the end of the last. Every
// worker gets equally many, since each chunk is a collective round.
func (v *sampledView) chunks() ([]int, error) {
	bounds, size := []int{0}, 0
	for row := range v.nodes {
		if size += 8 + len(v.adjacency.SourcesOf(row)); size >= chunkSize {
			bounds, size = append(bounds, row+1), 0
		}
	}
	counts, err := gather(v.peers, []int32{int32(len(bounds))})
	if err != nil {
		return nil, err
	}
	return append(bounds, slices.Repeat([]int{len(v.nodes)}, int(slices.Max(counts))+1-len(bounds))...), nil
}

// sweep takes state through the first count steps of chain, of which only the
// first crosses edges. It may rewrite the later steps.
func (v *sampledView) sweep(weights []float32, chain []steps.Step, count int, chunks []int, state steps.State) (steps.State, error) {
	defer state.Release()
	var x, kept stored
	root, rootAt := onlyRoot(chain[count:])
	narrowed := false
	for i, first := range chunks[:len(chunks)-1] {
		chunk, free, err := v.runChunk(weights, chain, count, span(first, chunks[i+1]), state)
		if err != nil {
			return steps.State{}, err
		}
		if k := chunk.Kept; k != nil && k != chunk.X {
			// Of a value that is only multiplied later, the product is stored when it is narrower.
			if narrowed = rootAt >= 0 && root.Weight.Len < k.Cols()*k.Cols(); narrowed {
				chunk.Kept = v.backend.Linear(k, k.Rows(), root.Weight.In(weights))
			}
			kept.fill(v.backend, chunk.Kept, first, len(v.nodes))
		}
		x.fill(v.backend, chunk.X, first, len(v.nodes))
		chunk.Release()
		free()
	}
	if narrowed {
		chain[count+rootAt] = steps.Add{}
	}
	next := steps.State{X: x.wrap(v.backend)}
	if kept.cols > 0 {
		next.Kept = kept.wrap(v.backend)
	} else if steps.JoinsLater(chain[count:]) {
		next.Kept = next.X.Retain()
	}
	return next, nil
}

// onlyRoot finds the AddLinear that alone reads the value kept at the start of chain, or returns -1.
func onlyRoot(chain []steps.Step) (steps.Linear, int) {
	for i, step := range chain {
		if _, joins := step.(steps.Joining); joins {
			if root, ok := step.(steps.AddLinear); ok && !steps.JoinsLater(chain[i+1:]) {
				return root.Linear, i
			}
			break
		}
	}
	return steps.Linear{}, -1
}

// runChunk runs the steps for some rows, from a state that has all rows and that it borrows.
func (v *sampledView) runChunk(weights []float32, chain []steps.Step, count int, rows []int32, whole steps.State) (steps.State, func(), error) {
	v.frontier.restart(rows)
	l, err := v.widen(everyNeighbour, 0)
	if err != nil {
		return steps.State{}, nil, err
	}
	var state steps.State
	if _, attends := chain[0].(steps.Attend); attends {
		state.X = v.backend.Select(whole.X, v.frontier.rows)
	} else {
		v.readInPlace(&l)
		state.X = whole.X.Retain()
	}
	if whole.Kept != nil {
		state.Kept = v.backend.Select(whole.Kept, rows)
	}
	blocks, free := place(v.backend, l)
	state, err = steps.Run(steps.Pass{Backend: v.backend, Weights: weights, Blocks: slices.Repeat(blocks, v.spec.Layers)}, chain, count, state)
	return state, free, err
}

// stored collects a matrix chunk by chunk.
type stored struct {
	values []float32
	cols   int
}

func (s *stored) fill(backend device.Backend, chunk device.Matrix, first, rows int) {
	if s.cols == 0 {
		s.cols, s.values = chunk.Cols(), pages.Make[float32](rows*chunk.Cols())
	}
	backend.Read(chunk, 0, s.values[first*s.cols:][:chunk.Rows()*s.cols])
}

func (s *stored) wrap(backend device.Backend) device.Matrix {
	return backend.Wrap(len(s.values)/s.cols, s.cols, s.values, nil)
}
