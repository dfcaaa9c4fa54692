package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Shard is one worker's rows of a graph, or the memory estimate's stand-in for them. Its methods are collective.
type Shard interface {
	// Whole returns the block of all rows.
	Whole(weightings []Weighting) (Block, error)
	// Restart begins a batch with some rows of one type, and Widen adds their sources. It returns their block, and
	// by type the rows that a pass over it must select: a block in place reads the rest where they lie.
	Restart(nodeType int, rows []int32)
	Widen(fanout int, key keyed.Key, inPlace bool, weightings []Weighting) (Block, [][]int32, error)
	// WholeHalo returns that of all edges of a plain graph, if every worker has room for its features, and else nil.
	// WidenWithin is then Widen in place, with sources that index all of that halo. It asks no peer for anything.
	WholeHalo() (Halo, error)
	WidenWithin(fanout int, key keyed.Key, weightings []Weighting, halo Halo) (Block, [][]int32)
	// Numbers returns those that some rows have among all nodes of their type, or for nil those of all its rows.
	Numbers(nodeType int, rows []int32) []int32
	// Chunks returns the first row of each chunk of a layered pass over a relation, and the end of the last.
	Chunks(relation int) ([]int, error)
	// Store returns the ways to fill a matrix of all rows of a type chunk by chunk, and then to take it.
	Store(nodeType, width int) (fill func(chunk device.Matrix, first int), take func() device.Matrix)
}

// Setting says how a View runs a model.
type Setting struct {
	Backend  device.Backend
	Features []device.Matrix // by type; borrowed
	Sparse   bool
	Rows     []int // as in Options
	Hosts    bool  // likewise
	Dropout  Rates
	// Fanout, if set, gives the neighbours that a batch draws at each hop, by Key. The last stands for all farther hops.
	Fanout []int
	Key    keyed.Key
	// Sampler, if set, draws them in the shard's stead. The Backend is then a device.Resident.
	Sampler device.Sampler
}

// View is a model laid over a shard. Its methods are collective.
type View struct {
	*Program // as training runs it
	Setting

	whole Input // without sampling: the input of every pass
	// With sampling. A whole view lets go of its shard, whose edges its block has replaced.
	shard   Shard
	layered *Program
	held    *heldHalo // the features of the whole halo, once a batch has asked for them

	labels Labels // see Showing
}

// Input is a pass without its weights, and the values that the program's static nodes have left.
type Input struct {
	Pass   Pass
	Values Values
	own    batch // has no blocks if they are the view's
}

// Release frees the input's blocks. Its values are for the pass to consume.
func (in *Input) Release() { in.own.release() }

// NewView computes what all passes share.
func NewView(spec Spec, shard Shard, s Setting) (*View, error) {
	options := Options{Schedule: Repeated, Sparse: s.Sparse, Dropout: s.Dropout, Rows: s.Rows, Hosts: s.Hosts}
	if s.Fanout != nil {
		options.Schedule, s.Features = Sampled, Values(s.Features).clone()
		return &View{
			Program: Compile(spec, options), Setting: s, held: new(heldHalo),
			shard: shard, layered: Compile(spec, Options{Schedule: Layered, Sparse: s.Sparse, Rows: s.Rows, Hosts: s.Hosts}),
		}, nil
	}
	v := &View{Program: Compile(spec, options), Setting: s}
	block, err := shard.Whole(v.Weightings)
	if err != nil {
		return nil, err
	}
	v.whole = Input{
		Pass:   Pass{Backend: s.Backend, Blocks: slices.Repeat([]Block{block}, v.Hops()), Nodes: numbers(shard, make([][]int32, len(v.Schema.Types)))},
		Values: v.start(v.Program), own: batch{blocks: []Block{block}},
	}
	return v, v.runStatic(&v.whole, v.features)
}

// start returns the inputs of one of the view's programs, with all rows.
func (v *View) start(p *Program) Values { return p.Start(Values(v.Features).clone()...) }

func numbers(shard Shard, rows [][]int32) [][]int32 {
	nodes := make([][]int32, len(rows))
	for nodeType := range rows {
		nodes[nodeType] = shard.Numbers(nodeType, rows[nodeType])
	}
	return nodes
}

// runStatic computes the static nodes from an Index on. No halo outlives it.
func (v *View) runStatic(in *Input, from int) error {
	if err := v.Run(&in.Pass, in.Values, from, v.Static); err != nil {
		return err
	}
	in.Values.each(v.Backend.Materialise)
	return nil
}

// Input returns what a training step needs for the outputs of some rows; of all, without sampling.
func (v *View) Input(step int, seeds []int32) (*Input, error) {
	if v.Fanout == nil {
		in := &Input{Pass: v.whole.Pass, Values: v.whole.Values.clone()}
		v.Show(in.Values, v.labels, nil)
		return in, nil
	}
	hops := make([]widening, v.Hops())
	for hop := range hops {
		hops[hop] = widening{
			fanout: v.Fanout[min(hop, len(v.Fanout)-1)], key: v.Key.With(step).With(hop),
			inPlace: hop == len(hops)-1 && v.startsInPlace(), weightings: v.weightingsAt(hop),
		}
	}
	if err := v.holdHalo(hops); err != nil {
		return nil, err
	}
	b, err := v.around(seeds, hops)
	if err != nil {
		return nil, err
	}
	in := &Input{Pass: Pass{Backend: v.Backend, Blocks: b.blocks, Nodes: numbers(v.shard, b.rows), ListedNodes: b.listedNodes}, own: b}
	whole := v.start(v.Program)
	defer whole.Release()
	var next int
	if in.Values, next, err = v.gather(&in.Pass, whole, b, v.features, len(v.Nodes)); err != nil {
		return nil, err
	}
	v.show(in.Values, b)
	return in, v.runStatic(in, next)
}

// startsInPlace reports whether the farthest hop only sums features, which a batch then need not copy.
func (p *Program) startsInPlace() bool {
	first := p.Nodes[p.features]
	rival := func(n *Node) bool { return n.crosses() && n.Hop == first.Hop }
	return first.static && first.crosses() && first.Hop == p.Hops()-1 && !slices.ContainsFunc(p.Nodes[p.features+1:], rival)
}

// gather returns a batch's rows of the values in whole that the nodes from one Index up to another read.
// If the first node's block is in place, that node reads all rows and is computed now; next says which is due.
func (p *Program) gather(pass *Pass, whole Values, b batch, from, to int) (values Values, next int, err error) {
	values, next = make(Values, len(whole)), from
	if first := p.Nodes[from]; first.crosses() && pass.Blocks[first.Hop].InPlace {
		all := whole.clone()
		_, err = p.Forward(pass, all, first)
		values[from], all[from] = all[from], nil
		all.Release()
		next++
	}
	for _, node := range p.Nodes[next:to] {
		for _, input := range node.In {
			if input.Index < from && values[input.Index] == nil {
				values[input.Index] = b.pick(pass.Backend, whole[input.Index], input.Type)
			}
		}
	}
	return values, next, err
}

// Outputs runs the model on every row and all neighbours, without dropout. No halo outlives it.
func (v *View) Outputs(weights []float32) (device.Matrix, error) {
	pass, values := v.whole.Pass, v.whole.Values.clone()
	pass.Backend, pass.Weights = v.Backend, weights
	var err error
	if v.Fanout == nil {
		v.Show(values, v.labels, nil)
		err = v.Run(&pass, values, v.Static, len(v.Nodes))
	} else {
		values, err = v.runLayered(pass)
	}
	if err != nil {
		return nil, err
	}
	outputs := values[len(values)-1]
	v.Backend.Materialise(outputs)
	return outputs, nil
}

// Release frees all that the view holds.
func (v *View) Release() {
	if v.Fanout != nil {
		Values(v.Features).Release()
		Values{v.held.rows}.Release()
	}
	v.whole.Values.Release()
	v.whole.Release()
}
