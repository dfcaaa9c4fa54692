package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// widening is one hop of a batch; see Shard.Widen.
type widening struct {
	fanout     int
	key        keyed.Key
	inPlace    bool
	weightings []Weighting
	held       *heldHalo // if set, the hop reads its halo there
}

// RelationKey returns that of one relation's draws in a hop.
func RelationKey(hop keyed.Key, relation int) keyed.Key {
	if relation == 0 {
		return hop
	}
	return hop.With(relation)
}

// batch is some blocks, and by type the rows that a pass over them must select. If a
// device.Sampler has drawn it, those rows and their global numbers are lists on the device.
type batch struct {
	blocks              []Block
	rows                [][]int32
	listed, listedNodes Values
}

func (b batch) release() {
	for _, block := range b.blocks {
		block.Release()
	}
	b.listed.Release()
	b.listedNodes.Release()
}

// pick returns the batch's rows of a matrix, which it borrows, that has all of a type.
func (b batch) pick(backend device.Backend, m device.Matrix, nodeType int) device.Matrix {
	if b.listed != nil {
		return backend.(device.Resident).Pick(m, b.listed[nodeType])
	}
	return backend.Select(m, b.rows[nodeType])
}

// show is Show for the batch's rows.
func (v *View) show(values Values, b batch) {
	if b.listed == nil {
		v.Show(values, v.labels, b.rows[0])
		return
	}
	v.Show(values, func([]int32) device.Matrix {
		all := v.labels(nil)
		defer all.Release()
		return b.pick(v.Backend, all, 0)
	}, nil)
}

// around returns the batch of some seeds of the first type.
func (v *View) around(seeds []int32, hops []widening) (batch, error) {
	if v.Sampler != nil && len(hops) > 0 {
		return v.draw(0, v.Backend.(device.Resident).List(seeds), hops), nil
	}
	return v.widen(0, seeds, hops)
}

// chunk returns the batch of a type's rows from first up to end.
func (v *View) chunk(nodeType, first, end int, hop widening) (batch, error) {
	if v.Sampler != nil {
		return v.draw(nodeType, v.Backend.(device.Resident).Span(first, end), []widening{hop}), nil
	}
	return v.widen(nodeType, graph.Span(first, end), []widening{hop})
}

// widen has the shard make a batch, together with its peers.
func (v *View) widen(nodeType int, seeds []int32, hops []widening) (_ batch, err error) {
	v.shard.Restart(nodeType, seeds)
	b := batch{blocks: make([]Block, len(hops)), rows: [][]int32{seeds}}
	for i, hop := range hops {
		if hop.held != nil {
			b.blocks[i], b.rows = v.shard.WidenWithin(hop.fanout, hop.key, hop.weightings, hop.held)
			b.blocks[i].Remotes[hop.weightings[0]] = hop.held
		} else if b.blocks[i], b.rows, err = v.shard.Widen(hop.fanout, hop.key, hop.inPlace, hop.weightings); err != nil {
			return batch{}, err
		}
	}
	return b, nil
}

// draw has the device make the same batch.
func (v *View) draw(nodeType int, seeds device.Matrix, hops []widening) batch {
	asked := make([]device.Hop, len(hops))
	for h, hop := range hops {
		asked[h] = device.Hop{Fanout: hop.fanout, InPlace: hop.inPlace}
		for _, relation := range Relations(hop.weightings) {
			draw := device.Draw{Relation: relation, Key: RelationKey(hop.key, relation)}
			for _, weighting := range hop.of(relation) {
				draw.Forms = append(draw.Forms, weighting.form())
			}
			asked[h].Draws = append(asked[h].Draws, draw)
		}
	}
	sample := v.Sampler.Draw(nodeType, seeds, asked)

	b := batch{listed: sample.Rows, listedNodes: sample.Nodes}
	for h, hop := range hops {
		block := NewBlock(sample.Counts[h], slices.Clone(sample.Counts[h+1]))
		block.InPlace = hop.inPlace
		for i, draw := range asked[h].Draws {
			block.Halos[draw.Relation] = NoHalo{v.Backend}
			for j, weighting := range hop.of(draw.Relation) {
				block.Graphs[weighting] = sample.Graphs[h][i][j]
			}
			if from := v.Schema.Relations[draw.Relation].From; hop.inPlace {
				block.Own[from] = len(v.shard.Numbers(from, nil))
			}
		}
		b.blocks = append(b.blocks, block)
	}
	return b
}

// of returns the hop's weightings of one relation.
func (w widening) of(relation int) []Weighting {
	return slices.DeleteFunc(slices.Clone(w.weightings), func(other Weighting) bool { return other.Relation != relation })
}

// form is apply, for a device.Sampler.
func (w Weighting) form() device.Form {
	form := device.Form{SelfLoops: w.SelfLoops, Stacked: w.Kind == stackedAttention, Numbered: w.Kind >= attention}
	if w.Weighs() {
		form.Weights = [...]device.Weights{Sum: device.AsGiven, Mean: device.ByMean, Symmetric: device.BySymmetry}[w.Kind]
	}
	return form
}

// NoHalo is that of a process that has the whole graph.
type NoHalo struct{ Backend device.Backend }

// Fetch implements Halo.
func (h NoHalo) Fetch(x device.Matrix) (device.Matrix, error) {
	return h.Backend.Wrap(0, x.Cols(), nil, nil), nil
}

// Return implements Halo.
func (NoHalo) Return(own, halo device.Matrix) (device.Matrix, error) {
	halo.Release()
	return own, nil
}

// Release implements Halo.
func (NoHalo) Release() {}
