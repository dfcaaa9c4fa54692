package partition

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// leftOut is the number of a node that a view does not keep.
const leftOut = -1

// Join makes one graph of what view keeps of one or more parts. The result
// shares no memory with them, and may have no rows.
func Join(parts []*Part, view View) *Local {
	joint := newJoint(parts, view)
	local := &Local{Adjacency: joint.newAdjacency()}

	// The edges are listed twice into the same memory: as they come, to find
	// an order of the rows that keeps neighbours close in the cache, and then in that order.
	joint.listEdges(&local.Adjacency)
	order := coarsen.Order(&coarsen.Graph{Offsets: local.Adjacency.Offsets, Neighbours: local.Adjacency.Sources})
	haloOrder := joint.haloOrder(&local.Adjacency, order)
	joint.renumber(order, haloOrder)
	joint.listEdges(&local.Adjacency)

	rows := len(joint.rows)
	local.Nodes, local.Labels, local.Splits = make([]int32, rows), make([]int32, rows), make([]dataset.Split, rows)
	for row, from := range joint.rows {
		part := parts[from.part]
		local.Nodes[row], local.Labels[row], local.Splits[row] = part.Nodes[from.row], part.Labels[from.row], part.Splits[from.row]
	}
	local.Targets = graph.GatherTargets(parts[0].Targets.Type(), rows, func(row int) (*dataset.Targets, int32) {
		return &parts[joint.rows[row].part].Targets, joint.rows[row].row
	})
	local.Features = graph.Gather(view.featuresOf(parts[0]), rows, func(row int) (*dataset.Features, int) {
		return view.featuresOf(parts[joint.rows[row].part]), int(joint.rows[row].row)
	})
	local.Halo, local.HaloOwners = graph.Pick(joint.halo, haloOrder), graph.Pick(joint.haloOwners, haloOrder)
	return local
}

// keeps reports whether the view has the node at row of a part's lists.
func (v *View) keeps(splits []dataset.Split, stages []dataset.Stage, row int) bool {
	if v.Inductive && splits[row] == dataset.Test {
		return v.Stage >= dataset.Predicting
	}
	return stages == nil || stages[row] <= v.Stage
}

// featuresOf returns features that owe nothing to the nodes that the view leaves out.
func (v *View) featuresOf(part *Part) *dataset.Features {
	if v.Inductive && v.Stage < dataset.Predicting && part.TrainingFeatures.Rows > 0 {
		return &part.TrainingFeatures
	}
	return &part.Features
}

// origin says where a joined row comes from.
type origin struct{ part, row int32 }

// joint numbers the nodes of several parts as one graph: rows, then halo.
type joint struct {
	parts      []*Part
	rows       []origin
	halo       []int32 // global numbers; a view may leave some without edges
	haloOwners []int32
	numbers    [][]int32 // for each part, the joint number of each of its sources, or leftOut
}

func newJoint(parts []*Part, view View) *joint {
	j := &joint{parts: parts, numbers: make([][]int32, len(parts))}
	for index, part := range parts {
		j.numbers[index] = slices.Repeat([]int32{leftOut}, len(part.Nodes)+len(part.Halo))
		j.rows = slices.Grow(j.rows, len(part.Nodes))
		for row := range part.Nodes {
			if view.keeps(part.Splits, part.Stages, row) {
				j.numbers[index][row] = int32(len(j.rows))
				j.rows = append(j.rows, origin{int32(index), int32(row)})
			}
		}
	}
	if !view.DropCut {
		j.numberHalos(view)
	}
	return j
}

// numberHalos points each part's halo at a joined row or at the joint halo.
func (j *joint) numberHalos(view View) {
	var end int32
	for _, part := range j.parts {
		for _, nodes := range [][]int32{part.Nodes, part.Halo} {
			if len(nodes) > 0 {
				end = max(end, nodes[len(nodes)-1]+1)
			}
		}
	}
	known := make([]int32, end) // by global number, the joint number plus one
	for number, from := range j.rows {
		known[j.parts[from.part].Nodes[from.row]] = int32(number) + 1
	}
	j.halo, j.haloOwners = []int32{}, []int32{}
	for index, part := range j.parts {
		for row, node := range part.Halo {
			if !view.keeps(part.HaloSplits, part.HaloStages, row) {
				continue
			}
			if known[node] == 0 {
				j.halo = append(j.halo, node)
				j.haloOwners = append(j.haloOwners, view.Owners[part.HaloParts[row]])
				known[node] = int32(len(j.rows) + len(j.halo))
			}
			j.numbers[index][len(part.Nodes)+row] = known[node] - 1
		}
	}
}

// newAdjacency returns an empty adjacency with room for exactly the kept edges.
func (j *joint) newAdjacency() dataset.Adjacency {
	edges := 0
	for _, from := range j.rows {
		numbers := j.numbers[from.part]
		for _, source := range j.parts[from.part].Adjacency.SourcesOf(int(from.row)) {
			if numbers[source] != leftOut {
				edges++
			}
		}
	}
	adjacency := dataset.Adjacency{Offsets: make([]int32, len(j.rows)+1), Sources: make([]int32, edges)}
	if j.parts[0].Adjacency.Weights != nil {
		adjacency.Weights = make([]float32, edges)
	}
	return adjacency
}

// listEdges fills adjacency with the kept edges under the current numbers.
func (j *joint) listEdges(adjacency *dataset.Adjacency) {
	var edges int32
	for row, from := range j.rows {
		own, numbers := &j.parts[from.part].Adjacency, j.numbers[from.part]
		for edge := own.Offsets[from.row]; edge < own.Offsets[from.row+1]; edge++ {
			if number := numbers[own.Sources[edge]]; number != leftOut {
				adjacency.Sources[edges] = number
				if own.Weights != nil {
					adjacency.Weights[edges] = own.Weights[edge]
				}
				edges++
			}
		}
		adjacency.Offsets[row+1] = edges
	}
}

// haloOrder returns the halo nodes that some row reads, by owner and then by
// first use when the rows are taken in order.
func (j *joint) haloOrder(adjacency *dataset.Adjacency, order []int32) []int32 {
	if len(j.halo) == 0 {
		return nil
	}
	groups := make([][]int32, slices.Max(j.haloOwners)+1)
	used := make([]bool, len(j.halo))
	for _, row := range order {
		for _, source := range adjacency.SourcesOf(int(row)) {
			if node := source - int32(len(j.rows)); node >= 0 && !used[node] {
				used[node] = true
				groups[j.haloOwners[node]] = append(groups[j.haloOwners[node]], node)
			}
		}
	}
	return slices.Concat(groups...)
}

// renumber puts the rows and the halo in the given orders.
func (j *joint) renumber(order, haloOrder []int32) {
	rows := int32(len(j.rows))
	renumbered := make([]int32, len(j.rows)+len(j.halo))
	for number, row := range order {
		renumbered[row] = int32(number)
	}
	for number, node := range haloOrder {
		renumbered[rows+node] = rows + int32(number)
	}
	for _, numbers := range j.numbers {
		for source, number := range numbers {
			if number != leftOut {
				numbers[source] = renumbered[number]
			}
		}
	}
	j.rows = graph.Pick(j.rows, order)
}
