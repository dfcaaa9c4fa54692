// Package capacity places a run's workers, and estimates their memory before anything is allocated.
//
// A worker's matrices are counted by running its programs on a back end of shapes. What
// the engine holds besides is a sum over the sizes of its parts. Tests compare both with real runs.
package capacity

import (
	"sync"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/shapes"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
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
	// batchSpread allows for the blocks that batches of differing sizes leave behind.
	batchSpread = 1.25
	// cudaDriver is on the host, with cuBLAS and the pinned memory, under CUDA 13.
	cudaDriver = 300 << 20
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
	Device   int64 // on its GPU, besides what the driver keeps there
}

// Peak returns the largest phase on the host.
func (e Estimate) Peak() int64 { return max(e.Loading, e.Training, e.Evaluating) }

// Max returns the larger of each figure.
func (e Estimate) Max(other Estimate) Estimate {
	return Estimate{
		max(e.Loading, other.Loading), max(e.Training, other.Training), max(e.Evaluating, other.Evaluating),
		max(e.Borrowed, other.Borrowed), max(e.Device, other.Device),
	}
}

// Worker returns what a worker takes for a job, on a card or, if that is nil, on the CPU.
func Worker(job Job, all Share, card *protocol.GPU) (e Estimate) {
	if job.Scaling.Mean != nil || program.Compile(job.Model, program.Options{Sparse: true}).Dense {
		job.Graph.Sparse, all.FeatureValues = false, job.examples(all)*float64(job.Model.Features)
	}
	policy := shapes.Policy{Tiled: card == nil, TensorCores: card != nil && card.Hopper}
	seen, weights := all.scaled(1-job.Unseen), word*float64(job.Model.Layout().Size)
	r := &rehearsal{Job: job, share: seen, backend: &shapes.Device{Policy: policy}, halos: map[int]float64{}}

	// phase ends one in which the host holds so much besides the back end's matrices and the inbox.
	phase := func(host, matrices float64) int64 {
		inbox, borrowed := all.exchange(r.halos)
		e.Borrowed = int64(borrowed)
		if card != nil {
			e.Device = max(e.Device, int64(matrices+weights+float64(r.objective.Device)))
			matrices = cudaDriver + r.besideCard(seen)
		}
		return int64(idle() + host + inbox + borrowed + matrices)
	}
	peak := func() float64 { return float64(r.backend.Peak()) }

	training := r.prepare()
	host := garbage + weightCopies*weights + perRow*seen.Nodes
	if d := job.Distillation; d != nil {
		host += 2 * word * float64(d.Teacher.Layout().Size)
	}
	e.Loading = phase(r.joining(all)+r.teacherOutputs(seen), peak())
	r.backend.Trim()

	held := peak()
	if !job.Trained {
		r.step(training)
		r.step(training) // it may fit the first one's blocks otherwise
	}
	matrices := peak()
	if job.Fanout != nil {
		graph := r.features(seen) + r.adjacency(seen)
		host += r.adjacency(seen) - perRow*seen.Nodes + min(leastSamplingGarbage+graph/2, mostSamplingGarbage)
		matrices = held + batchSpread*(matrices-held)
	}
	host += float64(r.objective.Host)
	e.Training = phase(host, matrices)

	if job.Unseen > 0 { // a second graph is joined beside the first
		host += r.joining(all)
		r.share = all
		training = r.view(r.load(), job.Model, program.Rates{})
	}
	evaluate(training)
	e.Evaluating = phase(host+r.answers(all), peak())
	return e
}

// Coordinator returns what the coordinator holds while so many jobs like this one train.
func Coordinator(job Job, jobs int) int64 {
	const copies = 4 // of each job's weights: current, best, and Adam's two moments
	whole := Share{Nodes: float64(job.Graph.Nodes)}
	return int64(2*idle() + perRow*whole.Nodes + job.answers(whole) + job.keptAnswers() + word*float64((copies*jobs+weightCopies)*job.Model.Layout().Size))
}

func (j Job) trainingRows(s Share) float64 {
	return s.Nodes * float64(j.Graph.TrainNodes) / float64(j.Graph.Nodes)
}

func (j Job) features(s Share) (bytes float64) {
	for _, t := range j.types(s) {
		if t.sparse {
			bytes += word * t.values // their columns
		}
		bytes += word * t.values
	}
	return bytes
}

func (j Job) adjacency(s Share) float64 {
	edges := word * s.Edges
	if j.Graph.Weighted {
		edges *= 2
	}
	return edges + perRow*s.Nodes + 4*word*s.Halo + word*float64(j.Graph.Nodes)
}

// joining is the parts as they were read, and the local graph made of them. Sparse features then pass to the back end as they are.
func (j Job) joining(s Share) float64 {
	if j.Graph.Sparse {
		return j.features(s) + 2*j.adjacency(s)
	}
	return 2 * (j.features(s) + j.adjacency(s))
}

// besideCard is what a GPU's back end leaves on the host: sparse features, the edges, and what a layered pass stores.
func (j Job) besideCard(s Share) (bytes float64) {
	if j.Graph.Sparse {
		bytes = j.features(s)
	}
	if j.Fanout != nil {
		return bytes + 2*word*s.Nodes*float64(j.Model.Hidden)
	}
	return bytes + 2*word*(s.Edges+s.Nodes)
}

// teacherOutputs is their copy on the host.
func (j Job) teacherOutputs(s Share) float64 {
	if j.Distillation == nil {
		return 0
	}
	return word * j.examples(s) * float64(j.Model.Classes)
}

// answers is the largest evaluation's, as a reply and on the wire: all answers, or the validation nodes' outputs.
func (j Job) answers(s Share) float64 {
	work, validation := j.Task.Task(), 0.0
	if work.Traits().Supervised {
		validation = float64(j.Model.Classes) * float64(j.Graph.ValidationNodes) / float64(j.Graph.Examples())
	}
	return 2 * word * j.examples(s) * max(validation, float64(work.Decoder(j.Model.Classes, task.Calibration{}).Width()))
}

// keptAnswers is what the coordinator holds of both models' and the baselines' answers, beyond the few values
// of each that perRow covers. Only those of tags are wider.
func (j Job) keptAnswers() float64 {
	const tables, covered = 11, 3 // the first was measured, with the garbage between collections
	work := j.Task.Task()
	if !work.Traits().Supervised {
		return 0
	}
	return tables * word * float64(j.Graph.Examples()) * float64(max(work.Decoder(j.Model.Classes, task.Calibration{}).Width()-covered, 0))
}
