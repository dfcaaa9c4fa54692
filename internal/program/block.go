package program

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Halo reaches the sources that other workers own.
type Halo interface {
	// Fetch returns the halo's rows of the matrix whose own rows are x, which
	// it borrows. They must be released before the next exchange.
	Fetch(x device.Matrix) (device.Matrix, error)
	// Return sends the halo's gradient to its owners, and adds to own what
	// other workers send back.
	Return(own, halo device.Matrix) (device.Matrix, error)
	// Release frees what Return has put on the device.
	Release()
}

// Hop is the edges into some targets, before any weighting. Target i is also source i.
type Hop struct {
	graph.Adjacency
	Own, Halo int // how many sources there are of each kind
	// Degrees and Nodes return each source's degree in the whole graph, and its global number. Only dropout needs Nodes.
	Degrees func() []float32
	Nodes   func() []int32
	// Count returns how many edges a target has in the whole graph. It is nil unless they are a sample.
	Count func(target int) int
	// InPlace, if set, renumbers the sources as rows of a matrix that has all of a worker's rows.
	InPlace func(edges *device.Edges)
}

// Block is a hop on the device. Its targets are the first of its Own sources, unless it is InPlace.
type Block struct {
	Graphs       map[Weighting]device.Graph
	Halo         Halo
	Targets, Own int
	InPlace      bool
}

// NewBlock puts a hop on the device under some weightings; only one if it is in place.
func NewBlock(backend device.Backend, hop Hop, halo Halo, weightings []Weighting) Block {
	block := Block{Graphs: map[Weighting]device.Graph{}, Halo: halo, Targets: hop.Adjacency.Nodes(), InPlace: hop.InPlace != nil}
	for _, weighting := range weightings {
		edges := weighting.apply(hop)
		if block.InPlace {
			hop.InPlace(&edges)
		}
		block.Graphs[weighting], block.Own = backend.Graph(edges), edges.Own
	}
	return block
}

// Release frees the block's graphs and its halo.
func (b Block) Release() {
	for _, edges := range b.Graphs {
		edges.Release()
	}
	b.Halo.Release()
}

// fetchAgain is for a gradient that needs the sources of x. That is cheaper than holding their halo.
func (c *Call) fetchAgain(x, g device.Matrix) (device.Matrix, error) {
	c.Backend.Materialise(g) // it may still be reading the last exchange
	return c.block.Halo.Fetch(x)
}

// returnHalo ends the Backward of an op that crosses edges.
func (c *Call) returnHalo(own, halo device.Matrix) ([]device.Matrix, error) {
	dx, err := c.block.Halo.Return(own, halo)
	if err != nil {
		return nil, err
	}
	return []device.Matrix{dx}, nil
}
