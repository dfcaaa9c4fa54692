package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/partition"
)

// numbering numbers the nodes that one worker reads: its own rows, then a halo.
type numbering struct {
	own    int
	nodes  []int32             // the global number of each source
	owners []int32             // of the halo's nodes, ascending
	index  func() *graph.Index // of nodes; a worker without peers may never need it
}

func newNumbering(own, halo, owners []int32) *numbering {
	n := &numbering{own: len(own), nodes: own, owners: owners}
	if len(halo) > 0 {
		n.nodes = slices.Concat(own, halo)
	}
	n.index = sync.OnceValue(func() *graph.Index { return graph.NewIndex(n.nodes) })
	return n
}

// number returns the source that has a global number, or -1.
func (n *numbering) number(node int32) int32 { return n.index().Find(node) }

// shard is this worker's rows of the graph as one stage of the run sees it. A plain graph has one type and one relation.
type shard struct {
	task.Rows // of the first type
	peers     *peers
	backend   device.Backend
	types     []*nodeType
	relations []*relation
	sampler   device.Sampler // if the device draws the batches
	lossRows  func() []int32 // if set, the only rows whose outputs training reads

	features  []device.Matrix // by type; nil where no model reads them
	sparse    bool            // those of the first type
	totals    []int           // of a typed graph: each type's rows on all workers
	chunkSize int             // of a layered pass
	byStage   [graph.Predicting + 1]int

	featuresOnHost bool // a card has no room for all
}

// nodeType is a worker's rows of one type, and the halo of that type. Its nodes are numbered from 0
// in the whole graph, so that no type's random draws depend on how many nodes the others have.
type nodeType struct {
	*frontier
	nodes []int32 // of the own rows
}

// relation is the edges of one relation that end in a worker's rows.
type relation struct {
	graph.Relation
	adjacency graph.Adjacency
	// Only a plain graph's has these: the halo of all its edges, and the degree of every source in the whole graph.
	halo    *halo
	degrees []float32
}

// join builds the shard that the given stage sees. It is collective.
func (e *Engine) join(stage graph.Stage) (*shard, error) {
	a := &e.assignment
	// A batch's rows lie far apart in any order, and a card would idle for longer than its cache could repay.
	resident, isResident := e.backend.(device.Resident)
	samples := isResident && a.Fanout != nil
	local, err := partition.Join(e.parts, partition.View{
		Stage: stage, Inductive: a.Inductive, DropCut: a.DropCut, Owners: a.Owners, Unordered: samples,
	})
	if err != nil {
		return nil, err
	}
	examples := local.Features.Rows
	s := &shard{
		Rows:  task.Rows{Nodes: local.Nodes[:examples], Labels: local.Labels[:examples], Targets: local.Targets, Splits: local.Splits[:examples]},
		peers: e.peers, backend: e.backend, byStage: local.ByStage, chunkSize: cmp.Or(a.Memory.ChunkSize, chunkSize),
		featuresOnHost: a.Memory.FeaturesOnHost > 0,
	}
	if a.Model.Schema.Typed() {
		err = e.divideByType(s, local)
	} else {
		err = e.adoptPlain(s, local)
	}
	if err != nil {
		return nil, err
	}
	e.loadFeatures(s, local)
	if samples && e.peers.alone() && !a.Memory.EdgesOnHost {
		s.sampler = s.samplerOn(resident)
	}
	return s, nil
}

func (s *shard) samplerOn(resident device.Resident) device.Sampler {
	var nodes [][]int32
	for _, t := range s.types {
		nodes = append(nodes, t.nodes)
	}
	var relations []device.Relation
	for _, r := range s.relations {
		relations = append(relations, device.Relation{From: r.From, To: r.To, Edges: r.adjacency, Degrees: r.degrees})
	}
	return resident.Sampler(nodes, s.features, relations)
}

func (e *Engine) adoptPlain(s *shard, local *partition.Local) (err error) {
	sources := newNumbering(local.Nodes, local.Halo, local.HaloOwners)
	r := &relation{adjacency: local.Adjacency, degrees: local.Adjacency.Degrees()}
	s.types, s.relations = []*nodeType{{e.newFrontier(sources), local.Nodes}}, []*relation{r}
	if r.halo, err = newHalo(e.peers, e.backend, local.Halo, local.HaloOwners, sources.number); err != nil {
		return err
	}
	ofHalo, err := r.halo.values(r.degrees)
	r.degrees = append(r.degrees, ofHalo...)
	return err
}

// loadFeatures puts those on the device that the model or its teacher reads.
func (e *Engine) loadFeatures(s *shard, local *partition.Local) {
	a := &e.assignment
	readers := []*program.Program{program.Compile(a.Model, program.Options{Sparse: true})}
	if a.Distillation != nil {
		readers = append(readers, program.Compile(a.Distillation.Teacher, program.Options{Sparse: true}))
	}
	if a.Scaling.Mean != nil {
		local.Features = densified(local.Features)
	}
	a.Scaling.Apply(&local.Features)
	dense := slices.ContainsFunc(readers, func(p *program.Program) bool { return p.Dense })
	s.sparse, s.features = local.Features.Sparse() && !dense, make([]device.Matrix, len(s.types))
	for index, features := range append([]graph.Features{local.Features}, local.OtherFeatures...) {
		if !slices.ContainsFunc(readers, func(p *program.Program) bool { return p.ReadsFeatures(index) }) {
			continue
		}
		if dense {
			features = densified(features)
		}
		if resident, ok := e.backend.(device.Resident); ok && a.Memory.FeaturesOnHost > 0 && !features.Sparse() {
			s.features[index] = s.cache(resident, index, features, 1-a.Memory.FeaturesOnHost)
		} else {
			s.features[index] = load(e.backend, features)
		}
	}
}

// densified is ToDense, into a file if the memory plan says so.
func densified(f graph.Features) graph.Features {
	if !f.Sparse() {
		return f
	}
	dense := graph.Features{Rows: f.Rows, Cols: f.Cols, Values: scratch.Array[float32](f.Rows * f.Cols)}
	for row := range f.Rows {
		f.CopyRow(dense.Values[row*f.Cols:], row)
	}
	return dense
}

// load hands features to the back end. If they lie in a file, that goes with the matrix.
func load(backend device.Backend, f graph.Features) device.Matrix {
	if f.Sparse() {
		return backend.Load(f)
	}
	return backend.Wrap(f.Rows, f.Cols, f.Values, func() { scratch.Free(f.Values) })
}

// releaseFeatures leaves them to the views that hold them.
func (s *shard) releaseFeatures() { program.Values(s.features).Release() }

// view is a model laid over a shard, and what is known of the shard's rows.
type view struct {
	*program.View
	known  task.Rows
	labels *labelColumns // nil unless the model reads them
}

// newView is collective.
func (e *Engine) newView(s *shard, spec program.Spec, dropout program.Rates) (view, error) {
	v, err := program.NewView(spec, s, program.Setting{
		Backend: e.backend, Features: s.features, Sparse: s.sparse, Rows: s.totals, Hosts: e.peers.divides, Dropout: dropout,
		Fanout: e.assignment.Fanout, Key: keyed.New(e.assignment.Seed, keyed.Sampling), Sampler: s.sampler,
	})
	return view{v, s.Rows, e.newLabelColumns(spec, s.Rows)}, err
}
