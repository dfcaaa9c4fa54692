package task

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/units"
)

// linkPrediction learns embeddings from the edges alone.
type linkPrediction struct{}

func (linkPrediction) Traits() Traits {
	const (
		student = "a student learns a teacher's classes, and embeddings have none"
		classes = "there are no classes to learn"
		random  = "edges are held out at random, not nodes"
		written = "the model gives embeddings, not classes; they are in its run's embeddings.parquet and embeddings.npy"
	)
	return Traits{
		HoldsOutEdges: true, Embeds: true, RowsPerSeed: 3, Metric: "link ROC AUC", Recipe: "link", Defaults: map[string]string{"student": "none"},
		Refuses: map[string]string{
			"--teacher": student, "--student": student, "--inductive": random, "--time-column": random,
			"--class-weight": classes, "--positive-class": classes, "--threshold f1": classes,
			"predict": written + "; pass --top N or --similar ID to rank nodes by them", "export": written,
			"--partitions":    "ready-made parts still hold the edges that must be held out",
			"--mode isolated": "embeddings from different models cannot be compared",
			"--init-from":     "edges that the earlier model learnt would be held out for its test",
			"--directed":      "the product of two embeddings has no direction",
			"--metric":        "link ROC AUC chooses the epoch",
			"partition":       "it cuts the graph itself, once it has held out edges; run train",
			"sweep":           "a sweep compares classifiers; train each run, then `coordinator report RUN... --out FILE`",
		},
	}
}

func (linkPrediction) Outputs(o Options, _ int) int  { return o.EmbeddingSize }
func (linkPrediction) Check(Options, []string) error { return nil }

func (linkPrediction) HoldOut(g holdout.Graph, seed uint64) (holdout.Split, error) {
	return holdout.Take(g.Edges, g.Sets, seed)
}

func (linkPrediction) Columns(s *runfolder.Summary, _ *runfolder.Model) []Column {
	if s.Link == nil {
		return nil
	}
	return []Column{
		{"embedding", strconv.Itoa(s.Link.Width), false},
		{"val link AUC", units.Percent(s.Link.ValAUC), false},
		{"test link AUC", units.Percent(s.Link.TestAUC), true},
		{"probe accuracy", units.OptionalPercent(s.Link.ProbeAccuracy), false},
	}
}

// Identity is the Decoder whose answers are the outputs themselves, so many wide.
type Identity int

// Width implements Decoder.
func (i Identity) Width() int { return int(i) }

// Decode implements Decoder.
func (Identity) Decode(outputs []float32) []float32 { return outputs }

func (linkPrediction) Decoder(outputs int, _ Calibration) Decoder { return Identity(outputs) }

// linkEvaluator scores held-out edges. It measures the answers of a linear probe as a classifier's.
type linkEvaluator struct{ classEvaluator }

func (linkPrediction) Evaluator(d Data) Evaluator { return linkEvaluator{classEvaluator{Data: d}} }

func (e linkEvaluator) Spec([]int32) Spec {
	return Spec{Name: Link, Validation: e.HeldOut.Validation, Kinds: e.HeldOut.Kinds, LinkOffset: e.LinkOffset}
}

func (linkEvaluator) Fit([]Partial) Calibration { return Calibration{} }

func (e linkEvaluator) Score(partials []Partial) (m Metrics) {
	dots := join(partials, 0).Values
	for i := range dots {
		dots[i] -= float32(e.LinkOffset)
	}
	m.Metric, m.Loss = holdout.Score(dots)
	return m
}

func (e linkEvaluator) Summarise(ctx context.Context, s *runfolder.Summary, r *Results) error {
	held, embeddings := e.HeldOut, r.Test
	link := &runfolder.Link{
		Width: embeddings.Width, TrainEdges: s.Graph.Edges, ValEdges: held.Validation.Edges(), TestEdges: held.Test.Edges(),
	}
	link.ValAUC, _ = holdout.Score(held.Validation.Dots(embeddings.Row))
	link.TestAUC, _ = holdout.Score(held.Test.Dots(embeddings.Row))
	s.Link = link
	s.Graph.Edges += link.ValEdges + link.TestEdges
	s.Notes = append(s.Notes, fmt.Sprintf("The scores come from training on %d edges, with %d held out for validation and %d for the test; "+
		"the embeddings that are written use them all. "+
		"Link ROC AUC is the chance that a held-out edge outscores a pair of the same kinds without one.",
		link.TrainEdges, link.ValEdges, link.TestEdges))

	r.Validation, r.Test = Table{}, Table{}
	if s.Graph.TrainNodes == 0 {
		return nil
	}
	answers, err := e.probe(ctx, r.Answers)
	if err != nil {
		return err
	}
	r.Validation, r.Test = answers, answers
	if s.Graph.TestNodes > 0 {
		link.ProbeAccuracy = new(e.Measure(r.Test, e.In(graph.Test)).Accuracy)
		s.Notes = append(s.Notes, "Accuracies are those of a linear probe on the embeddings, which were learnt without labels.")
	}
	return e.classEvaluator.Summarise(ctx, s, r)
}

func (e linkEvaluator) Write(folder runfolder.Folder, embeddings, _ Table) error {
	return folder.WriteEmbeddings(slices.Collect(slices.Chunk(embeddings.Values, embeddings.Width)), e.ID, e.Sets != nil)
}

// negativeSampling is the unsupervised loss of GraphSAGE (Hamilton et al., arXiv:1706.02216): the mean,
// over edges (u, v) and a negative sample n of v's kind for each, of −log σ(z[u]·z[v]) − log σ(−z[u]·z[n]).
// The offset is subtracted from both products. The mean product of random pairs is never negative, so without it the
// loss cannot say that most pairs are unlikely, and two nodes of low degree come out as alike as two hubs.
// A whole graph gives all its edges, and a batch one edge of each seed.
type negativeSampling struct {
	Shard
	offset     float64
	kinds      holdout.Kinds
	candidates [math.MaxUint8 + 1][]int32 // by kind; global numbers, ascending
	validation holdout.Pairs              // those whose edge starts at an own row

	// On a device.Resident, once they have been needed.
	standing         *standingPairs
	listedValidation device.Matrix
}

// mostPairs is what the offsets of an adjacency can count. Tests lower it.
var mostPairs int64 = math.MaxInt32

func (linkPrediction) Objective(spec Spec, s Shard) (Objective, error) {
	if edges := int64(len(s.Edges.Sources)); !s.Sampled && 2*edges > mostPairs {
		return nil, fmt.Errorf("a worker's %d edges and as many negative samples are more than its limit of %d; "+
			"use more workers, or --fanout", edges, mostPairs)
	}
	all, err := s.Peers.AllNodes()
	return &negativeSampling{
		Shard: s, offset: spec.LinkOffset, kinds: spec.Kinds, candidates: spec.Kinds.Group(all), validation: spec.Validation.From(s.Nodes),
	}, err
}

func (linkPrediction) Rehearse(b device.Backend, z device.Matrix, c Counts) (device.Matrix, Footprint) {
	return rehearsePairs(b, z, c, 2*c.BatchEdges, c.BatchEdges)
}

func (l *negativeSampling) Seeds() []int32 {
	return l.Where(func(row int32) bool { return len(l.Edges.SourcesOf(int(row))) > 0 })
}

// ReadsOnlySeeds is false, since a pair's other end may be any node.
func (*negativeSampling) ReadsOnlySeeds() bool { return false }

func (l *negativeSampling) Batch(step int, seeds []int32) (Batch, error) {
	key, edges := keyed.New(l.Seed, keyed.Pairing).With(step), len(seeds)
	if l.standing != nil {
		return l.standing.batch(key.With(1)), nil
	}
	if !l.Sampled {
		seeds, edges = l.All(), len(l.Edges.Sources)
	}
	// Each seed's sources alternate: a neighbour, then a negative sample.
	pairs := graph.Adjacency{Offsets: make([]int32, 1, len(seeds)+1), Sources: make([]int32, 0, 2*edges)}
	for _, row := range seeds {
		neighbours, bits := l.Edges.SourcesOf(int(row)), key.With(1).Of(l.Nodes[row])
		if l.Sampled {
			neighbours = neighbours[below(len(neighbours), keyed.At(key.With(0).Of(l.Nodes[row]), 0)):][:1]
		}
		for e, neighbour := range neighbours {
			alike := l.candidates[l.kinds.Of(l.Sources[neighbour])]
			negative := alike[below(len(alike), keyed.At(bits, int32(e)))]
			pairs.Sources = append(pairs.Sources, l.Sources[neighbour], negative)
		}
		pairs.Offsets = append(pairs.Offsets, int32(len(pairs.Sources)))
	}
	weight, err := meanFactor(l.Peers, float64(edges))
	if err != nil {
		return Batch{}, err
	}
	described := device.PairLoss{Weight: weight, Offset: l.offset}
	if l.keepsPairs() {
		l.standing = newStandingPairs(l.Shard, pairs, negativesOf{l.candidates[:], 2, l.poolAt}, described)
		return l.standing.batch(key.With(1)), nil
	}
	return pairBatch(l.Shard, seeds, pairs, func(dots []float32) (loss float64) {
		for e, dot := range dots {
			sign := float64(1 - 2*(e%2))
			margin := sign * (float64(dot) - l.offset)
			loss += weight * score.LogisticLoss(margin)
			dots[e] = float32(-sign * weight / (1 + math.Exp(min(margin, 50))))
		}
		return loss
	}, described)
}

func (l *negativeSampling) poolAt(place int, node int32) int32 {
	if place%2 == 0 {
		return -1
	}
	return int32(l.kinds.Of(node))
}

// Evaluate returns the products of this worker's validation pairs.
func (l *negativeSampling) Evaluate(z device.Matrix, _ Rows) (_ Partial, err error) {
	var h Halo = program.NoHalo{Backend: l.Backend}
	var pairs holdout.Pairs
	if !l.Alone || l.listedValidation == nil {
		pairs = slices.Clone(l.validation)
		if _, h, err = l.Peers.Halo(l.All(), pairs); err != nil {
			return Partial{}, err
		}
	}
	defer h.Release()
	fetched, err := h.Fetch(z)
	if err != nil {
		return Partial{}, err
	}
	defer fetched.Release()
	if resident, ok := l.Backend.(device.Resident); ok {
		if l.listedValidation == nil {
			l.listedValidation = resident.List(pairs)
		}
		dots := make([]float32, len(l.validation)/2)
		resident.Dots(l.listedValidation, z, fetched, dots)
		return Partial{Values: dots}, nil
	}
	all := ReadAll(l.Backend, z)
	all.Values = append(all.Values, ReadAll(l.Backend, fetched).Values...)
	return Partial{Values: pairs.Dots(all.Row)}, nil
}
