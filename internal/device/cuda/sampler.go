//go:build kerfcuda

package cuda

import (
	"math"
	"slices"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// sampler implements device.Sampler; kernels/sample.cuh has the method.
type sampler struct {
	device    *Device
	types     []nodeType
	relations []relation
	blocks
}

// nodeType has, for each of count rows, its global number, room for it in a batch, and its place there.
type nodeType struct {
	count               int
	nodes, rows, places cu.DevicePtr
	features            *sparseInput // nil unless they are sparse
}

// lists is an adjacency on the device, as the host has it.
type lists struct {
	edges, longest            int
	offsets, sources, weights cu.DevicePtr
}

func (d *Device) newLists(held *blocks, a graph.Adjacency) *lists {
	l := &lists{edges: len(a.Sources)}
	for row := range a.Nodes() {
		l.longest = max(l.longest, int(a.Offsets[row+1]-a.Offsets[row]))
	}
	l.offsets, l.sources, l.weights = held.keep(upload(d, a.Offsets)), held.keep(upload(d, a.Sources)), held.keep(upload(d, a.Weights))
	return l
}

type relation struct {
	*lists
	from, to int
	degrees  cu.DevicePtr
}

// Sampler implements device.Resident.
func (d *Device) Sampler(nodes [][]int32, features []device.Matrix, relations []device.Relation) device.Sampler {
	s := &sampler{device: d}
	for index, numbers := range nodes {
		t := nodeType{count: len(numbers)}
		t.nodes, t.rows, t.places = s.keep(upload(d, numbers)), s.keep(d.take(t.count)), s.keep(d.take(t.count))
		d.set(t.places, math.MaxUint32, t.count)
		if m, has := features[index].(*matrix); has {
			t.features = m.sparse
		}
		s.types = append(s.types, t)
	}
	for _, r := range relations {
		s.relations = append(s.relations, relation{d.newLists(&s.blocks, r.Edges), r.From, r.To, s.keep(upload(d, r.Degrees))})
	}
	return s
}

// Release implements device.Sampler.
func (s *sampler) Release() { s.release() }

// size is a number that a kernel works out. The host knows only a bound of it until its next wait.
type size struct {
	at    cu.DevicePtr
	bound int
	value []int32
}

func (s size) known() int { return int(s.value[0]) }

// sizeAt asks for a number that the work queued so far has written.
func (d *Device) sizeAt(at cu.DevicePtr, bound int) size {
	s := size{at, bound, make([]int32, 1)}
	if bound > 0 {
		download(d, s.value, at)
	}
	return s
}

// drawn is a sample of the lists of some rows: the offsets of each one's edges, and the places that those have among all.
type drawn struct {
	all                   *lists
	rows, offsets, chosen cu.DevicePtr
	edges                 size
	longest               int
}

// lanes is how many threads share a target's edges.
func (w drawn) lanes() int {
	if w.longest > segmentEdges {
		return 32
	}
	return 4
}

// Draw implements device.Sampler. It queues all hops, waits once for their sizes, and then forms their graphs.
func (s *sampler) Draw(seedType int, seeds device.Matrix, hops []device.Hop) device.Sample {
	d := s.device
	defer d.done(seeds)
	sizes := [][]size{s.start(seedType, seeds)}
	draws := make([][]drawn, len(hops))
	for h, hop := range hops {
		grown := slices.Clone(sizes[h])
		for _, draw := range hop.Draws {
			r := s.relations[draw.Relation]
			w := s.choose(r, sizes[h][r.to], hop.Fanout, draw.Key)
			if !hop.InPlace {
				grown[r.from] = s.admit(w, &s.types[r.from], grown[r.from])
			}
			draws[h] = append(draws[h], w)
		}
		sizes = append(sizes, grown)
	}
	entries := make([]size, len(s.types))
	for index, t := range s.types {
		if t.features != nil && t.features.references > 0 {
			entries[index] = d.count(d.entriesOf(t.features), t.rows, sizes[len(hops)][index], graph.EveryNeighbour).edges
		}
	}
	d.wait()

	sample := device.Sample{Counts: make([][]int, len(sizes)), Graphs: make([][][]device.Graph, len(hops))}
	for h, byType := range sizes {
		for _, rows := range byType {
			sample.Counts[h] = append(sample.Counts[h], rows.known())
		}
	}
	for h, hop := range hops {
		sample.Graphs[h] = make([][]device.Graph, len(hop.Draws))
		for i, w := range draws[h] {
			r := s.relations[hop.Draws[i].Relation]
			targets, sources := sample.Counts[h][r.to], sample.Counts[h+1][r.from]
			for _, form := range hop.Draws[i].Forms {
				sample.Graphs[h][i] = append(sample.Graphs[h][i], s.form(r, w, form, targets, sources, hop.InPlace))
			}
		}
	}
	for index, count := range sample.Counts[len(hops)] {
		t, rows, nodes := &s.types[index], d.newMatrix(count, 1), d.newMatrix(count, 1)
		d.launch("copyWords", byItem(count), rows.at, t.rows)
		d.pickRows(nodes.at, t.nodes, t.rows, count, 1)
		d.launch("endBatch", byItem(count), t.places, t.rows)
		if entries[index].value != nil {
			rows.entries = map[*sparseInput]int{t.features: entries[index].known()}
		}
		sample.Rows, sample.Nodes = append(sample.Rows, rows), append(sample.Nodes, nodes)
	}
	return sample
}

// start makes the seeds a batch, and returns its rows by type.
func (s *sampler) start(seedType int, seeds device.Matrix) []size {
	d, t, count := s.device, &s.types[seedType], seeds.Rows()
	counters := d.zeros(2)
	rows := slices.Repeat([]size{{at: counters, value: []int32{0}}}, len(s.types))
	rows[seedType] = size{advance(counters, 1), count, []int32{int32(count)}}
	d.launch("startBatch", byItem(count), t.rows, t.places, rows[seedType].at, d.values(seeds))
	return rows
}

// count begins a sample of some rows: it gives it its offsets, and asks for its size.
func (d *Device) count(all *lists, rows cu.DevicePtr, targets size, fanout int) drawn {
	w := drawn{all: all, rows: rows, offsets: d.scratch(targets.bound + 1), longest: all.longest}
	if fanout != graph.EveryNeighbour {
		w.longest = min(w.longest, fanout)
	}
	d.launch("countDraws", byItem(targets.bound+1), w.offsets, targets.at, rows, all.offsets, w.longest)
	d.scan(w.offsets, targets.bound+1)
	w.edges = d.sizeAt(advance(w.offsets, targets.bound), min(targets.bound*w.longest, all.edges))
	return w
}

// mostUnseenEdges is the most room for all of some targets' neighbours that is taken without a look at their number.
const mostUnseenEdges = 1 << 22

func (s *sampler) choose(r relation, targets size, fanout int, key keyed.Key) drawn {
	d, to := s.device, &s.types[r.to]
	w := d.count(r.lists, to.rows, targets, fanout)
	if fanout == graph.EveryNeighbour && w.edges.bound > mostUnseenEdges {
		d.wait()
		w.edges.bound = w.edges.known()
	}
	w.chosen = d.scratch(w.edges.bound)
	d.launch("chooseEdges", grid{targets.bound, w.lanes()}, w.chosen, w.offsets, w.rows, r.offsets, to.nodes, uint64(key))
	return w
}

// admit adds the new ones among a sample's sources to some rows, in the order of their first edges.
func (s *sampler) admit(w drawn, from *nodeType, rows size) size {
	d, bound := s.device, w.edges.bound
	if bound == 0 {
		return rows
	}
	claims, ranks, grown := []any{from.places, w.edges.at, w.chosen, w.all.sources, from.count}, d.scratch(bound+1), d.scratch(1)
	d.launch("claimSources", byItem(bound), claims)
	d.launch("markFirsts", byItem(bound+1), ranks, claims)
	d.scan(ranks, bound+1)
	d.launch("admitFirsts", byItem(bound), from.rows, from.places, grown, rows.at, ranks, w.chosen, w.all.sources)
	return d.sizeAt(grown, min(rows.bound+bound, from.count))
}

// form returns a sample as a graph from so many of the batch's rows, or from all rows in place, to so many.
func (s *sampler) form(r relation, w drawn, form device.Form, targets, sources int, inPlace bool) *edgeSet {
	d, from, to := s.device, &s.types[r.from], &s.types[r.to]
	places, stacked := from.places, 0
	if form.Stacked {
		stacked = targets
	}
	if inPlace {
		sources, places = from.count, null
	}
	l := d.layOut(w, form, targets, places, stacked, r.degrees)
	g := &edgeSet{edges: device.Edges{Own: stacked + sources}, byTarget: l}
	if form.Numbered {
		g.nodes = l.keep(d.take(stacked + sources))
		d.pickRows(g.nodes, to.nodes, to.rows, stacked, 1)
		d.pickRows(advance(g.nodes, stacked), from.nodes, from.rows, sources, 1)
	}
	return g
}

// layOut takes a sample whose size is known. formEdges of kernels/sample.cuh explains the last arguments.
func (d *Device) layOut(w drawn, form device.Form, targets int, places cu.DevicePtr, shift int, degrees cu.DevicePtr) *layout {
	edges := w.edges.known()
	if form.SelfLoops {
		edges += targets
	}
	l := d.blankLayout(targets, edges, form.Weights != device.NoWeights)
	d.launch("formEdges", grid{targets + 1, w.lanes()}, l.offsets, l.indices, l.weights, w.offsets, w.chosen, w.rows, places, shift,
		w.all.offsets, w.all.sources, w.all.weights, degrees, int(form.Weights), form.SelfLoops)
	d.cut(l, w.longest+1)
	return l
}
