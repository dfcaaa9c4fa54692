package footprint

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
)

// batch returns the expected blocks of a sampled batch, first layer first.
func (w worker) batch() []block {
	seeds := float64(cmp.Or(w.Graph.TrainNodes, 1)) / float64(w.Graph.Nodes)
	if w.embeds() || w.Distillation != nil {
		seeds = 1
	}
	rows := w.Nodes * min(float64(w.BatchSize)/float64(w.Graph.Nodes), seeds)
	if w.embeds() {
		rows = distinct(3*rows, w.Nodes) // a seed, a neighbour and a stranger
	}
	blocks := make([]block, w.Model.Layers)
	for hop := range blocks {
		degree := w.Edges / max(w.Nodes, 1)
		if fanout := float64(w.Fanout[min(hop, len(w.Fanout)-1)]); fanout > 0 {
			degree = distinct(degree, fanout) // degrees vary, so some nodes have fewer neighbours than that
		}
		if !w.Model.NeedsEdges() {
			degree = 0
		}
		b := w.around(rows, degree)
		blocks[len(blocks)-1-hop], rows = b, b.sources
	}
	return blocks
}

// around returns the block in which some rows have so many sources each.
func (w worker) around(rows, degree float64) block {
	edges := rows * degree
	return block{
		targets: rows, sources: rows + (1-rows/max(w.Nodes, 1))*distinct(edges, w.Nodes),
		halo: distinct(edges*w.CutEdges/max(w.Edges, 1), w.Halo), edges: edges + rows,
	}
}

// layered returns what evaluating layer by layer stores, what a chunk takes besides, and the chunk's halos.
func (w worker) layered(spec models.Spec) (stored, working float64, halos map[float64]float64) {
	input, degree := models.Input{Sparse: w.Graph.Sparse, Layered: true}, w.Edges/max(w.Nodes, 1)
	chunk := w.around(min(chunkSize/(8+degree), w.Nodes), degree)
	if spec.Weighting() != steps.Looped { // only attention copies its sources
		chunk.sources = chunk.targets
	}
	round := newWalk(spec, input, slices.Repeat([]block{chunk}, spec.Layers))
	stored = w.wholeWalk(spec, input).neighbouring(w.Nodes * float64(spec.Features))
	return word * stored, word * ((chunk.sources+2*chunk.targets)*float64(spec.Hidden) + 8*chunk.edges), round.halos
}

// sampled is training on batches. all is the worker once it sees every node.
func (w worker) sampled(all worker) Estimate {
	loading := idle() + all.joining() + w.loaded()
	graph := w.features() + w.adjacency()
	held := w.running() + graph + min(leastSamplingGarbage+graph/2, mostSamplingGarbage)
	stored, working, halos := all.layered(w.Model)
	if d := w.Distillation; d != nil {
		stored, working, ofTeacher := w.layered(d.Teacher)
		inbox, borrowed := w.exchange(ofTeacher)
		loading, halos = max(loading, held+stored)+working+inbox+borrowed, merged(halos, ofTeacher)
	}

	blocks := w.batch()
	pass := newWalk(w.Model, models.Input{Sparse: w.Graph.Sparse, Dropped: w.Dropout.Input > 0, Narrowing: true}, blocks)
	// A weighted sum reads dense features in place, so only its targets' are copied.
	copied := blocks[0].sources
	switch {
	case w.Graph.Sparse:
		copied *= 3 // also by row and by column
	case w.Dropout.Input == 0 && w.Model.UsesEdgeWeights():
		copied = blocks[0].targets
	}
	batch := word*pass.training() + w.features()*copied/max(w.Nodes, 1)
	for _, b := range blocks {
		batch += 8 * word * b.edges
	}
	inbox, borrowed := w.exchange(merged(halos, pass.halos))
	held += inbox + borrowed
	evaluating := held + stored + working + w.answers()
	if w.Unseen > 0 {
		evaluating += max(all.joining()-stored, all.adjacency()) + all.loaded()
	}
	if w.Trained {
		batch = 0
	}
	return Estimate{int64(loading), int64(held + batchSpread*batch), int64(evaluating), int64(borrowed)}
}
