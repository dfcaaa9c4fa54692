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

// Hop is one relation's edges into some targets, before any weighting. Within one type, target i is also source i.
type Hop struct {
	graph.Adjacency
	Own, Halo int // how many sources there are of each kind
	// Degrees returns each source's degree in the whole graph, for a relation within one type.
	Degrees func() []float32
	// Nodes and Targets return the number that each source and each target has among its type. Only dropout needs them.
	Nodes, Targets func() []int32
	// Count returns how many edges a target has in the whole graph. It is nil unless they are a sample.
	Count func(target int) int
	// InPlace, if set, renumbers the sources as rows of a matrix that has all of a worker's rows.
	InPlace func(edges *device.Edges)
	// Divide, if set, takes those from other hosts out of weighted edges.
	Divide func(edges *device.Edges) Remote
	// Turns, if set instead, returns the parts in which weighted edges take their halo.
	Turns func() []HaloPart
}

// Block is the hops of some relations on the device.
type Block struct {
	Graphs  map[Weighting]device.Graph
	Halos   map[int]Halo         // by relation
	Remotes map[Weighting]Remote // what Divide has taken out of Graphs
	// Targets and Own count, by type, the rows that the block leads to and from. Unless it is InPlace, the former are the first of the latter.
	Targets, Own []int
	InPlace      bool
}

// NewBlock returns one without edges.
func NewBlock(targets, own []int) Block {
	return Block{
		Graphs: map[Weighting]device.Graph{}, Halos: map[int]Halo{}, Remotes: map[Weighting]Remote{},
		Targets: targets, Own: own,
	}
}

// Add puts a relation's hop on the device under those weightings that are of it; only one if it is in place.
func (b *Block) Add(backend device.Backend, relation int, hop Hop, halo Halo, weightings []Weighting) {
	b.Halos[relation], b.InPlace = halo, hop.InPlace != nil
	for _, weighting := range weightings {
		if weighting.Relation != relation {
			continue
		}
		edges := weighting.apply(hop)
		if b.InPlace {
			hop.InPlace(&edges)
		}
		if hop.Divide != nil && weighting.Weighs() {
			b.Remotes[weighting] = hop.Divide(&edges)
		}
		if hop.Turns != nil && weighting.Weighs() {
			b.Graphs[weighting] = divideIntoTurns(backend, edges, hop.Turns())
		} else {
			b.Graphs[weighting] = backend.Graph(edges)
		}
	}
}

// Release frees the block's graphs and its halos.
func (b Block) Release() {
	for _, edges := range b.Graphs {
		edges.Release()
	}
	for _, halo := range b.Halos {
		halo.Release()
	}
	for _, remote := range b.Remotes {
		remote.Release()
	}
}

// returnHalo ends the Backward of an op that crosses edges.
func (c *Call) returnHalo(own, halo device.Matrix) ([]device.Matrix, error) {
	dx, err := c.halo.Return(own, halo)
	if err != nil {
		return nil, err
	}
	return []device.Matrix{dx}, nil
}
