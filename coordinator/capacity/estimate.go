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
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/partition"
)

// Sizes in bytes. All but the first were measured.
const (
	word = 4

	// garbage gathers between collections, and sampling leaves much more.
	garbage              = 4 << 20
	leastSamplingGarbage = 10 << 20
	mostSamplingGarbage  = 32 << 20
	// perRow covers labels, numberings, degrees and predictions.
	perRow = 64
	// perJoinedRow is what joining adds to that, and perOrderedRow and perPartHalo are for the part that is being read.
	perJoinedRow, perOrderedRow, perPartHalo = 24, 80, 16
	// idleWorker and idleCoordinator are besides the binary.
	idleWorker, idleCoordinator = 6 << 20, 28 << 20
	// threadTiles is how many tiles of 96 rows a thread holds.
	threadTiles = 8
	// margin covers the estimate's errors, where it decides whether a budget is met.
	margin = 1.1
	// weightCopies covers the weights and the gradient, packed and in messages.
	weightCopies = 6
	// batchSpread allows for the blocks that batches of differing sizes leave behind.
	batchSpread = 1.25
	// cudaDriver is on the host, with cuBLAS and the pinned memory, under CUDA 13.
	cudaDriver = 300 << 20
)

// binary is how much of it a worker maps, which depends on the kernel's cache; this process has the same one.
var binary = sync.OnceValue(func() int64 { return min(max(affinity.ResidentFiles(), 26<<20), launch.BinaryBytes) })

// Job is one model on one graph.
type Job struct {
	protocol.Assignment
	Graph dataset.Summary
	// Unseen is the share of the nodes that training does not see.
	Unseen float64
	// Trained says that the model only predicts.
	Trained bool
	// Hosts says that its workers may lie on several.
	Hosts bool
}

// Estimate is one worker's peak, in bytes.
type Estimate struct {
	Loading, Training, Evaluating int64
	// Shared is the binary, and the pages of other workers that it writes halo rows to.
	// They are in each phase's figure, but count only once on a machine.
	Shared int64
	// Need is what it asks of a budget: the peak without what is shared, and with a margin.
	Need   int64
	Device int64 // on its GPU, besides what the driver keeps there
	Disk   int64 // of scratch files
	Memory protocol.Memory
}

// Peak returns the largest phase on the host.
func (e Estimate) Peak() int64 { return max(e.Loading, e.Training, e.Evaluating) }

// Max returns the larger of each figure, and the plan that needs more disk.
func (e Estimate) Max(other Estimate) Estimate {
	if other.Disk > e.Disk {
		e.Memory = other.Memory
	}
	return Estimate{
		max(e.Loading, other.Loading), max(e.Training, other.Training), max(e.Evaluating, other.Evaluating),
		max(e.Shared, other.Shared), max(e.Need, other.Need), max(e.Device, other.Device), max(e.Disk, other.Disk), e.Memory,
	}
}

// Worker returns what a worker takes for a job, besides the pages of the files that the job's Memory asks for.
func Worker(job Job, all Share, site Site) (e Estimate) {
	if job.Scaling.Mean != nil || program.Compile(job.Model, program.Options{Sparse: true}).Dense {
		job.Graph.Sparse, all.FeatureValues = false, job.examples(all)*float64(job.Model.Features)
	}
	card := site.GPU
	policy := shapes.Policy{Tiled: card == nil, TensorCores: card != nil && card.Hopper, Files: job.Memory.Plan}
	seen, weights := all.scaled(1-job.Unseen), word*float64(job.Model.Layout().Size)
	r := &rehearsal{Job: job, share: seen, backend: &shapes.Device{Policy: policy}, halos: map[int]float64{}}

	// phase ends one in which the host holds so much besides the back end's matrices and the inbox.
	phase := func(host, matrices float64) int64 {
		inbox, borrowed := all.exchange(r.halos)
		if card != nil {
			e.Device = max(e.Device, int64(matrices+weights+float64(r.objective.Device)+job.onCard(r.share, r.halos)))
			matrices = cudaDriver + r.besideCard(seen)
		}
		own := idleWorker + host + inbox + matrices
		e.Shared, e.Need = binary()+int64(borrowed), max(e.Need, int64(margin*own))
		return int64(own) + e.Shared
	}
	peak := func() float64 { return float64(r.backend.Peak()) }

	training := r.prepare()
	host := garbage + weightCopies*weights + perRow*seen.Nodes
	if card == nil {
		host += float64(site.Threads * threadTiles * 96 * word * job.Model.Hidden)
	} else {
		host += aheadCopies * weights
	}
	if d := job.Distillation; d != nil {
		host += 2 * word * float64(d.Teacher.Layout().Size)
	}
	taught, taughtOnDisk := r.teacherOutputs(seen), 0.0
	if job.Memory.Spills(int64(taught)) {
		taught, taughtOnDisk = 0, taught
	}
	e.Loading = phase(r.joining(all, site)+taught, peak())
	r.backend.Trim()

	held := peak()
	if !job.Trained {
		r.step(training)
		r.step(training) // it may fit the first one's blocks otherwise
	}
	matrices := peak()
	if job.Fanout != nil {
		graph := r.features(seen) + r.edges(seen.Edges)
		host += r.adjacency(seen) + min(leastSamplingGarbage+graph/2, mostSamplingGarbage)
		matrices = held + batchSpread*(matrices-held)
	}
	host += max(float64(r.objective.Host)-taughtOnDisk, 0)
	e.Training = phase(host, matrices)

	edgesOnDisk := r.edgesOnDisk(seen)
	if job.Unseen > 0 { // a second graph is joined beside the first
		host += r.joining(all, site)
		edgesOnDisk += r.edgesOnDisk(all)
		r.share = all
		training = r.view(r.load(), job.Model, program.Rates{})
	}
	evaluate(training)
	e.Evaluating = phase(host+r.answers(all), peak())

	const blockRounding = 1.125
	e.Memory, e.Disk = job.Memory, int64(blockRounding*float64(r.backend.PeakOnDisk())+edgesOnDisk+taughtOnDisk)
	if e.Disk > 0 {
		e.Need += site.unseenPages()
	}
	return e
}

// Coordinator returns what the coordinator holds, besides the binary and the nodes' ids, while
// so many jobs like this one train. So many models give it their answers.
func Coordinator(job Job, jobs, models int) int64 {
	const (
		copies = 4 // of each job's weights: current, best, and Adam's two moments
		// A node has a part, a label and a split, and each model's answer twice over.
		perNode, perAnswer = 16, 24
	)
	whole := Share{Nodes: float64(job.Graph.Nodes)}
	return int64(idleCoordinator + perNode*whole.Nodes + float64(models*perAnswer)*job.examples(whole) + job.answers(whole) +
		job.keptAnswers() + word*float64((copies*jobs+weightCopies)*job.Model.Layout().Size))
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

// edges returns the bytes of so many.
func (j Job) edges(count float64) float64 {
	if j.Graph.Weighted {
		return 2 * word * count
	}
	return word * count
}

// edgesInFile reports whether a worker's are. Those of a typed graph are divided by relation, in memory.
func (j Job) edgesInFile(s Share) bool {
	return j.Memory.Spills(int64(word*s.Edges)) && !j.Graph.Schema.Typed()
}

// edgesOnDisk is the joined edges, and those of the part that is being read.
func (j Job) edgesOnDisk(s Share) (bytes float64) {
	for _, count := range []float64{s.Edges, s.Largest.Edges} {
		if j.Memory.Spills(int64(word * count)) {
			bytes += j.edges(count)
		}
	}
	return bytes
}

// adjacency is what a worker holds in memory of its edges and its halo, as they were joined.
func (j Job) adjacency(s Share) float64 {
	const perHaloNode = 8 * word
	if j.edgesInFile(s) {
		return perHaloNode * s.Halo
	}
	return j.edges(s.Edges) + perHaloNode*s.Halo
}

// joining is the local graph without dense features, and the parts that are being read. Sparse features are then held twice.
func (j Job) joining(s Share, site Site) float64 {
	readers, largest := float64(min(site.Threads, s.Parts)), s.Largest
	part := word*min(largest.Edges, partition.OrderingEdges*largest.Nodes) + perOrderedRow*largest.Nodes + perPartHalo*largest.Halo
	if !j.Memory.Spills(int64(word * largest.Edges)) {
		part += j.edges(largest.Edges)
	}
	if j.Memory.Least > 0 || site.GPU != nil {
		readers = 1
	}
	bytes := readers*part + j.adjacency(s) + (perRow+perJoinedRow)*s.Nodes
	for _, t := range j.types(s) {
		if t.sparse {
			bytes += 2 * word * t.values
		} else if site.GPU != nil { // otherwise the back end counts them
			bytes += word * t.values
		}
	}
	return bytes
}

// besideCard is what a GPU's back end leaves on the host: sparse features, those that do not fit, and a whole graph's edges.
func (j Job) besideCard(s Share) (bytes float64) {
	bytes = j.Memory.FeaturesOnHost * j.features(s)
	if j.Graph.Sparse {
		bytes = j.features(s)
	}
	if j.Fanout != nil {
		return bytes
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
// of each that Coordinator counts. Only those of tags are wider.
func (j Job) keptAnswers() float64 {
	const tables, covered = 11, 3 // the first was measured, with the garbage between collections
	work := j.Task.Task()
	if !work.Traits().Supervised {
		return 0
	}
	return tables * word * float64(j.Graph.Examples()) * float64(max(work.Decoder(j.Model.Classes, task.Calibration{}).Width()-covered, 0))
}
