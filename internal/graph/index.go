package graph

import "math/bits"

// Index finds the place of a node in a list of distinct nodes. Its memory follows the length of the list,
// and not the nodes' numbers: it is a hash table with linear probing, at most half full.
type Index struct {
	Nodes []int32
	slots []int32 // a place in Nodes plus one, or 0
	shift int
}

// NewIndex takes over nodes.
func NewIndex(nodes []int32) *Index {
	size := bits.Len(uint(2 * len(nodes)))
	x := &Index{Nodes: nodes, slots: make([]int32, 1<<size), shift: 64 - size}
	for place, node := range nodes {
		*x.slot(node) = int32(place) + 1
	}
	return x
}

// slot returns the one that holds a node, or the empty one that would.
func (x *Index) slot(node int32) *int32 {
	const golden = 0x9e3779b97f4a7c15 // Knuth's multiplicative hash
	at := int(uint64(node) * golden >> x.shift)
	for x.slots[at] != 0 && x.Nodes[x.slots[at]-1] != node {
		at = (at + 1) & (len(x.slots) - 1)
	}
	return &x.slots[at]
}

// Find returns the place of a node, or -1.
func (x *Index) Find(node int32) int32 { return *x.slot(node) - 1 }

// Add appends a node that the list lacks, and returns its place.
func (x *Index) Add(node int32) int32 {
	x.Nodes = append(x.Nodes, node)
	if 2*len(x.Nodes) > len(x.slots) {
		*x = *NewIndex(x.Nodes)
	} else {
		*x.slot(node) = int32(len(x.Nodes))
	}
	return int32(len(x.Nodes)) - 1
}
