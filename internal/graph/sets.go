package graph

import "strings"

// NodeSet is one kind of node: a range of the graph's numbering, with ids of its own.
type NodeSet struct {
	Name  string `json:"name"`
	First int32  `json:"first"`
	Count int32  `json:"count"`
	// Twin says that these are the first set's nodes again, in the same order, as the targets of directed pairs.
	Twin bool `json:"twin,omitempty"`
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

// Cover reports whether the sets, if there are any, divide all of a graph's nodes among them.
func (sets NodeSets) Cover(nodes int) bool {
	next := 0
	for _, set := range sets {
		if int(set.First) != next || set.Count < 0 {
			return false
		}
		next += int(set.Count)
	}
	return len(sets) == 0 || next == nodes
}

// KindMark joins a kind's name, which never holds one, to an id. A graph with several kinds has its ids in this form,
// KIND:ID, so that whatever is keyed by an id tells user 1 from film 1.
const KindMark = ":"

// JoinID returns an id as a graph has it. kind is empty where there is only one.
func JoinID(kind, own string) string {
	if kind == "" {
		return own
	}
	return kind + KindMark + own
}

// SplitID undoes JoinID, for a graph that has several kinds or has not.
func SplitID(id string, kinds bool) (kind, own string) {
	if !kinds {
		return "", id
	}
	kind, own, _ = strings.Cut(id, KindMark)
	return kind, own
}
