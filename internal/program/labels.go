package program

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
)

// A model with Spec.Labels reads [features | labels], as a PyG module with that many more input channels would.
// That matrix never exists: labels change with every step, while features may be sparse, or aggregated once for a
// whole run. So the builder applies each op to both halves, until a product joins them: [x | y]·W = x·W₁ + y·W₂.

// beside returns [x | y].
func beside(x, y *Node) *Node { return &Node{Width: x.Width + y.Width, halves: []*Node{x, y}} }

// addToHalves is add for an input that is in halves.
func (b *Builder) addToHalves(op Op, in []*Node) *Node {
	x, y := in[0].halves[0], in[0].halves[1]
	switch op.(type) {
	case aggregate, scale:
		return beside(b.add(op, []*Node{x}), b.add(op, []*Node{y}))
	case add:
		return beside(b.Add(x, in[1].halves[0]), b.Add(y, in[1].halves[1]))
	}
	panic(fmt.Sprintf("program: %T cannot read the features with labels beside them; put a product before it", op))
}

// inputs counts the first nodes, which no op computes: the features, and the labels if the model reads them.
func (p *Program) inputs() int {
	return slices.IndexFunc(p.Nodes, func(node *Node) bool { return node.Op != nil })
}

// Labels returns the label columns of some of a shard's rows of the first type, or for nil those of all.
type Labels func(rows []int32) device.Matrix

// Show gives the values of a pass over some rows their labels, if the model reads them.
func (p *Program) Show(values Values, labels Labels, rows []int32) {
	if p.inputs() > p.features {
		values[p.features] = labels(rows)
	}
}

// Showing returns the view with the labels that its Input and Outputs are to read.
func (v *View) Showing(labels Labels) *View {
	showing := *v
	showing.labels = labels
	return &showing
}
