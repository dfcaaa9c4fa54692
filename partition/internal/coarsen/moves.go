package coarsen

import (
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// leastBatched is the fewest nodes that are ordered on all cores. Tests lower it.
var leastBatched = 1 << 19

// moveEach visits nodes in turn: a chooser says where one should go, and move puts it there. With inBatches, the nodes of
// a large graph choose a few thousand at a time, on all cores, and see no move of their own batch. So few of
// a node's neighbours are in it that this costs little, and the result does not depend on the cores.
func moveEach(nodes []int32, inBatches bool, newChooser func() func(node int32) int32, move func(node, to int32)) {
	if !inBatches || len(nodes) < leastBatched {
		choose := newChooser()
		for _, node := range nodes {
			move(node, choose(node))
		}
		return
	}
	const batches, chooserBytes = 256, 4 // for each node
	choosers := make([]func(int32) int32, scratch.Cores(chooserBytes*int64(len(nodes))))
	for core := range choosers {
		choosers[core] = newChooser()
	}
	choices := make([]int32, len(nodes)/batches+1)
	for len(nodes) > 0 {
		batch := nodes[:min(len(choices), len(nodes))]
		spread.Over(len(choosers), 1, func(firstCore, endCore int) {
			for i := firstCore * len(batch) / len(choosers); i < endCore*len(batch)/len(choosers); i++ {
				choices[i] = choosers[firstCore](batch[i])
			}
		})
		for i, node := range batch {
			move(node, choices[i])
		}
		nodes = nodes[len(batch):]
	}
}
