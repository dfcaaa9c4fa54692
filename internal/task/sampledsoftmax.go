package task

import (
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// negatives are drawn for each source in each step.
const negatives = 32

// Wanted is the pairs that a loss asks for.
type Wanted struct {
	// Targets lists those of each source, by global numbers. Nodes beyond its rows have none.
	Targets graph.Adjacency
	// Candidates are the targets with a training pair, from which negative samples come. One without
	// would only ever be a negative sample, and teach the model that new targets are bad.
	Candidates []int32
}

func (w *Wanted) of(source int32) []int32 {
	if int(source) >= w.Targets.Nodes() {
		return nil
	}
	return w.Targets.SourcesOf(int(source))
}

// draw lists, for each of some sources, its negative samples and then its targets.
func (w *Wanted) draw(key keyed.Key, sources []int32) graph.Adjacency {
	pairs := graph.Adjacency{Offsets: make([]int32, 1, len(sources)+1), Sources: make([]int32, 0, w.pairs(sources))}
	for _, source := range sources {
		if targets, bits := w.of(source), key.Of(source); len(targets) > 0 {
			for i := range int32(negatives) {
				pairs.Sources = append(pairs.Sources, w.Candidates[below(len(w.Candidates), keyed.At(bits, i))])
			}
			pairs.Sources = append(pairs.Sources, targets...)
		}
		pairs.Offsets = append(pairs.Offsets, int32(len(pairs.Sources)))
	}
	return pairs
}

// drawForValidation is draw with negative samples that stay the same.
func (w *Wanted) drawForValidation(sources []int32) graph.Adjacency {
	return w.draw(keyed.New(0, keyed.Pairing), sources)
}

// meanLoss returns what some products, whose pairs draw has listed, add to the mean loss of a sample of sources.
func (w *Wanted) meanLoss(sample, offsets []int32, dots []float32) float64 {
	targets, _ := w.count(sample)
	return softmaxLoss(offsets, 1/float64(targets))(dots)
}

// count returns how many targets some sources have, and how many of the sources have any.
func (w *Wanted) count(sources []int32) (targets, seeds int64) {
	for _, source := range sources {
		own := int64(len(w.of(source)))
		targets, seeds = targets+own, seeds+min(own, 1)
	}
	return targets, seeds
}

// pairs returns how many draw lists.
func (w *Wanted) pairs(sources []int32) int64 {
	targets, seeds := w.count(sources)
	return targets + negatives*seeds
}

// softmaxLoss returns weight·Σ −log(e^p / (e^p + Z)) over the products p of the wanted pairs that draw has listed,
// where Z = Σ e^n over the source's negative samples (Wu et al., "On the Effectiveness of Sampled Softmax Loss for
// Item Recommendation", arXiv:2201.02327). With q = Z/(e^p + Z), the derivatives are −q for p, and Σq·e^n/Z for n.
func softmaxLoss(offsets []int32, weight float64) pairLoss {
	kernels, segment := kernel.Best(), []int32{0, negatives}
	return func(dots []float32) (loss float64) {
		for i, first := range offsets[:len(offsets)-1] {
			row := dots[first:offsets[i+1]]
			if len(row) == 0 {
				continue
			}
			sampled, wanted := row[:negatives], row[negatives:]
			largest := float64(slices.Max(sampled))
			kernels.Softmax(sampled, segment)
			logZ, shares := largest-math.Log(float64(slices.Max(sampled))), 0.0
			for j, dot := range wanted {
				margin := float64(dot) - logZ
				share := weight / (1 + math.Exp(min(margin, 50)))
				loss += weight * score.LogisticLoss(margin)
				shares += share
				wanted[j] = float32(-share)
			}
			for j := range sampled {
				sampled[j] *= float32(shares)
			}
		}
		return loss
	}
}

// sampledSoftmax is the mean of softmaxLoss over the wanted pairs: of all sources, or of a batch of them.
type sampledSoftmax struct {
	Shard
	wanted   Wanted
	scored   *scoredRows
	standing *standingPairs // on a device.Resident, after the first step
	exam     *Exam
	examinee *examinee // after the first evaluation
}

func (recommendation) Objective(spec Spec, s Shard) (Objective, error) {
	if pairs := spec.Wanted.pairs(s.Nodes); !s.Sampled && pairs > mostPairs {
		return nil, fmt.Errorf("a worker's %d pairs and negative samples are more than its limit of %d; "+
			"use more workers, or --fanout", pairs, mostPairs)
	}
	scored := s.Where(func(row int32) bool {
		_, found := slices.BinarySearch(spec.Scored, s.Nodes[row])
		return found
	})
	_, err := s.Peers.AllNodes()
	s.Edges, s.Sources = graph.Adjacency{}, nil
	return &sampledSoftmax{Shard: s, wanted: spec.Wanted, exam: spec.Exam, scored: newScoredRows(s.Backend, scored)}, err
}

func (recommendation) Rehearse(b device.Backend, z device.Matrix, c Counts) (device.Matrix, Footprint) {
	// At most every row is a seed. The wanted pairs are half as many as the messages, which are listed at both ends.
	seeds := min(c.Rows, c.BatchEdges)
	gradient, f := rehearsePairs(b, z, c, seeds*negatives+seeds*c.Edges/max(2*c.Rows, 1), seeds*negatives)
	if c.OnCards {
		exam := rehearseExam(z, c)
		f.Host, f.Device = f.Host+exam.Host, f.Device+exam.Device
	}
	return gradient, f
}

func (l *sampledSoftmax) Seeds() []int32 {
	return l.Where(func(row int32) bool { return len(l.wanted.of(l.Nodes[row])) > 0 })
}

// ReadsOnlySeeds is false, since a pair's other end may be any node.
func (*sampledSoftmax) ReadsOnlySeeds() bool { return false }

func (l *sampledSoftmax) Batch(step int, seeds []int32) (Batch, error) {
	key := keyed.New(l.Seed, keyed.Pairing).With(step)
	if l.standing != nil {
		return l.standing.batch(key), nil
	}
	if !l.Sampled {
		seeds = l.All()
	}
	sources := graph.Pick(l.Nodes, seeds)
	targets, _ := l.wanted.count(sources)
	weight, err := meanFactor(l.Peers, float64(targets))
	if err != nil {
		return Batch{}, err
	}
	pairs, described := l.wanted.draw(key, sources), device.PairLoss{Weight: weight, Negatives: negatives}
	if l.keepsPairs() {
		l.standing = newStandingPairs(l.Shard, pairs, negativesOf{[][]int32{l.wanted.Candidates}, 1, onlyPool}, described)
		return l.standing.batch(key), nil
	}
	return pairBatch(l.Shard, seeds, pairs, softmaxLoss(pairs.Offsets, weight), described)
}

func onlyPool(place int, _ int32) int32 {
	if place < negatives {
		return 0
	}
	return -1
}

// Evaluate returns outputs, unless an exam has brought the projection that they are added to.
func (l *sampledSoftmax) Evaluate(z device.Matrix, _ Rows) (_ Partial, err error) {
	if l.exam == nil {
		return l.scored.outputs(z, l.Nodes), nil
	}
	if l.examinee == nil {
		if l.examinee, err = newExaminee(l.exam, l.Shard); err != nil {
			return Partial{}, err
		}
	}
	return l.examinee.sit(z)
}
