// Package footprint estimates a worker's peak memory from a model's steps and
// the sizes of its parts, before anything is allocated.
//
// It follows what the engine and the CPU back end store. A test of the
// coordinator compares it with real runs.
package footprint

import (
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
)

// Sizes in bytes. All but the first were measured.
const (
	word = 4

	// garbage gathers between collections, and sampling leaves much more.
	garbage              = 4 << 20
	leastSamplingGarbage = 10 << 20
	mostSamplingGarbage  = 32 << 20
	// perRow covers labels, numberings, degrees and predictions.
	perRow = 100
	// weightCopies covers the weights and the gradient, packed and in messages.
	weightCopies = 6
	// batchSpread allows for the blocks that batches of differing sizes leave in the arena.
	batchSpread = 1.25
	// chunkSize is the engine's: the rows, at eight edges each, and edges of a round of layered evaluation.
	chunkSize = 1 << 18
)

// idle is a worker that has joined. Most of that is its binary, of which the
// kernel maps more or less as its cache happens to be; this process has the same one.
var idle = sync.OnceValue(func() float64 { return 4<<20 + float64(max(affinity.ResidentFiles(), 26<<20)) })

// Job is one model on one graph.
type Job struct {
	protocol.Assignment
	Graph dataset.Summary
	// Unseen is the share of the nodes that training does not see.
	Unseen float64
	// Trained says that the model only predicts.
	Trained bool
}

// Estimate is one worker's peak, in bytes.
type Estimate struct {
	Loading, Training, Evaluating int64
	// Borrowed is the pages of other workers that it writes halo rows to. They
	// are in each phase's figure, but count only once on a machine.
	Borrowed int64
}

// Peak returns the largest phase.
func (e Estimate) Peak() int64 { return max(e.Loading, e.Training, e.Evaluating) }

// Max returns the larger of each figure.
func (e Estimate) Max(other Estimate) Estimate {
	return Estimate{max(e.Loading, other.Loading), max(e.Training, other.Training), max(e.Evaluating, other.Evaluating), max(e.Borrowed, other.Borrowed)}
}

// OnCPU returns what a worker takes for a job.
func OnCPU(job Job, share Share) Estimate {
	w := worker{job, share.scaled(1 - job.Unseen)}
	if job.Fanout != nil {
		return w.sampled(worker{job, share})
	}
	return w.whole(worker{job, share})
}

// BesideGPU returns what a worker on a GPU takes of the host's memory.
func BesideGPU(job Job, share Share) Estimate {
	const driver = 300 << 20 // with cuBLAS and the pinned memory, as measured under CUDA 13
	w := worker{job, share}
	return Estimate{
		Loading:  int64(driver + idle() + w.joining() + w.graph(job.Model)),
		Training: int64(driver + w.running()), Evaluating: int64(driver + w.running() + w.answers()),
	}
}

// Coordinator returns what the coordinator holds while so many jobs like this one train.
func Coordinator(job Job, jobs int) int64 {
	const copies = 4 // of each job's weights: current, best, and Adam's two moments
	whole := worker{job, Share{Nodes: float64(job.Graph.Nodes)}}
	return int64(2*idle() + perRow*whole.Nodes + whole.answers() + word*float64((copies*jobs+weightCopies)*job.Model.Layout().Size))
}

type worker struct {
	Job
	Share
}

func (w worker) features() float64 {
	if w.Graph.Sparse {
		return 2 * word * w.FeatureValues
	}
	return word * w.FeatureValues
}

func (w worker) adjacency() float64 {
	edges := word * w.Edges
	if w.Graph.Weighted {
		edges *= 2
	}
	return edges + perRow*w.Nodes + 4*word*w.Halo + word*float64(w.Graph.Nodes)
}

// joining is the parts as they were read, and the local graph made of them.
func (w worker) joining() float64 { return 2 * (w.features() + w.adjacency()) }

// loaded is the back end's copy of the features. Sparse ones are taken over as they are.
func (w worker) loaded() float64 {
	if w.Graph.Sparse {
		return 0
	}
	return w.features()
}

// graph is the edges as a model reads them, in one direction.
func (w worker) graph(spec models.Spec) float64 {
	if !spec.NeedsEdges() {
		return 0
	}
	return 2 * word * (w.Edges + w.Nodes)
}

func (w worker) running() float64 {
	bytes := idle() + garbage + weightCopies*word*float64(w.Model.Layout().Size)
	if d := w.Distillation; d != nil {
		bytes += word * (w.Nodes*float64(w.Model.Classes) + 2*float64(d.Teacher.Layout().Size))
	}
	return bytes
}

// wholeWalk walks a model over all rows.
func (w worker) wholeWalk(spec models.Spec, input models.Input) *walk {
	input.Sparse = w.Graph.Sparse
	return newWalk(spec, input, slices.Repeat([]block{{w.Nodes, w.Nodes, w.Halo, w.Edges + w.Nodes}}, spec.Layers))
}

// exchange returns the worker's own inbox, and how much of its peers' it touches.
// It writes behind the lower ranks, so at another place for each width, and
// each place brings its huge pages with it.
func (w worker) exchange(halos map[float64]float64) (inbox, borrowed float64) {
	var sizes []float64
	for width, rows := range halos {
		sizes = append(sizes, word*rows*width)
	}
	slices.Sort(sizes)
	for _, size := range sizes {
		fresh := min(size, (w.Rank+1)*(size-inbox))
		inbox, borrowed = size, borrowed+fresh+w.Peers*min(pages.Huge, fresh/2)
	}
	return inbox, min(borrowed, w.Peers*inbox)
}

// whole is training on all rows at once. all is the worker once it sees every node.
func (w worker) whole(all worker) Estimate {
	dropped := w.Dropout.Input > 0
	pass := w.wholeWalk(w.Model, models.Input{Dropped: dropped, Reused: true})
	halos := pass.halos
	loading := idle() + all.joining() + w.loaded() + w.graph(w.Model) + word*pass.input
	first := map[float64]float64{}
	if pass.input > 0 {
		first[float64(w.Model.Features)] = w.Halo
	}
	if d := w.Distillation; d != nil {
		teacher := w.wholeWalk(d.Teacher, models.Input{Reused: true})
		loading += word*(teacher.inference(w.Nodes, d.Teacher)+teacher.input-pass.input+2*teacher.size()) + w.graph(d.Teacher)
		first = teacher.halos
		halos = merged(halos, first)
	}
	inbox, borrowed := w.exchange(first)
	loading += inbox + borrowed

	held := w.running() + perRow*w.Nodes + 2*w.graph(w.Model) + word*pass.input
	switch {
	case w.Graph.Sparse:
		held += 3 * w.features() // also by row and by column
	case pass.input == 0 || w.keepsFeatures():
		held += w.features()
	}
	if w.embeds() { // the answers reuse the memory of the pairs
		bytes, crossing := w.pairs(w.Edges)
		held, halos = held+max(bytes, w.answers()), merged(halos, crossing)
	}
	inbox, borrowed = w.exchange(halos)
	training := held + inbox + borrowed + word*pass.training()
	if w.Trained {
		training = held + inbox + borrowed + word*pass.inference(w.Nodes, w.Model)
	}
	evaluating := training
	if w.Unseen > 0 { // a second graph is joined beside the first
		later := all.wholeWalk(w.Model, models.Input{Reused: true})
		evaluating += all.joining() + all.loaded() + all.graph(w.Model) + word*(later.input+later.inference(all.Nodes, w.Model))
	}
	return Estimate{int64(loading), int64(training), int64(evaluating), int64(borrowed)}
}

func merged(halos, more map[float64]float64) map[float64]float64 {
	for width, rows := range more {
		halos[width] = max(halos[width], rows)
	}
	return halos
}

// keepsFeatures reports whether the first layer reads the features besides their aggregate.
func (w worker) keepsFeatures() bool {
	_, keeps := w.Model.Program(models.Input{Reused: true}).Steps[0].(steps.Keep)
	return keeps
}

func (w worker) embeds() bool { return task.Of(w.Task.Name).Traits().Embeds }

// answers is the embeddings of a link job, as a reply and on the wire.
func (w worker) answers() float64 {
	if !w.embeds() {
		return 0
	}
	return 2 * word * w.Nodes * float64(w.Model.Classes)
}

// pairs returns what the link objective holds for some edges, and the rows that it fetches.
func (w worker) pairs(edges float64) (bytes float64, halos map[float64]float64) {
	others, width := float64(w.Graph.Nodes)-w.Nodes, float64(w.Model.Classes)
	fetched := distinct(edges*others/float64(w.Graph.Nodes), others)
	return word * (10*edges + width*(3*min(w.Nodes, 3*edges)+fetched)), map[float64]float64{width: fetched}
}
