package graph

// NodeSet is one kind of node: a range of the graph's numbering, with ids of its own.
type NodeSet struct {
	Name  string `json:"name"`
	First int32  `json:"first"`
	Count int32  `json:"count"`
}

// NodeSets are the kinds of node in a graph, in the order of their ranges. There are none when all nodes are of one kind.
type NodeSets []NodeSet

// Of returns the set that holds node. Without sets, that is an unnamed one of all the graph's nodes.
func (sets NodeSets) Of(node int32, nodes int) NodeSet {
	for _, set := range sets {
		if node < set.First+set.Count {
			return set
		}
	}
	return NodeSet{Count: int32(nodes)}
}
