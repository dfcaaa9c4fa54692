package engine

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/program"
)

// route is the rows that cross between this worker and those of other hosts for one weighted sum.
type route struct {
	peers   *peers
	backend device.Backend
	own     int

	// firstIn[peer] and firstOut[peer] are where a peer's rows start, among all that arrive and all that leave.
	firstIn, firstOut []int
	incoming          device.Graph    // from the rows that arrive to their targets
	outgoing          graph.Adjacency // the own rows that each leaving one adds up

	// These are made on first use: outgoing on the device, and reversed.
	sums   device.Graph
	places graph.Adjacency
}

// routeKey says which targets some routes serve, and what a sum costs in packed sources. That is 0 where nothing is packed.
type routeKey struct {
	reach     uint8
	denseCost float64
}

// routes carry a sum between them. If all rows are dense, sources has the sums too. A route without rows is nil.
type routes struct{ sources, sums *route }

// plan finds a cover of the edges from each remote peer. It is collective among the workers that share edges.
func (r *remote) plan(key routeKey) (planned routes, err error) {
	far, targets := r.far, r.edges.Nodes()
	if r.whole == nil {
		return routes{sources: r.newRoute(r.edges, far.first, picking(far.served), far.firstServed)}, nil
	}
	bySource, _ := device.Reverse(r.edges, far.size())
	wanted := func(target int32) bool { return r.whole.distances[target] <= key.reach }
	sources, sums := map[int]graph.Crossing{}, map[int]graph.Crossing{}
	for peer, rows := range spans(far.first) {
		ofPeer := bySource
		ofPeer.Offsets = bySource.Offsets[rows.first : rows.end+1]
		cover := graph.NewCover(ofPeer, targets, wanted, max(key.denseCost, 1))
		if key.denseCost == 0 {
			cover.Sources.Outgoing.Extend(cover.Sums.Outgoing)
			cover.Sources.Incoming.Extend(cover.Sums.Incoming)
		}
		sources[peer], sums[peer] = cover.Sources, cover.Sums
	}
	if planned.sources, err = r.agree(sources); err == nil && key.denseCost > 0 {
		planned.sums, err = r.agree(sums)
	}
	return planned, err
}

// agree tells each peer which rows to send, and hears that from them.
func (r *remote) agree(wanted map[int]graph.Crossing) (*route, error) {
	far, size := r.far, r.far.peers.exchange.Size()
	arrival := far.peers.expect(far.firstServed, func(int, int) int { return 0 })
	byRow, arriving := graph.NoLists(), make([]int, size)
	for peer := range spans(far.first) {
		crossing := wanted[peer]
		arriving[peer] = crossing.Rows()
		byRow.Extend(crossing.Incoming)
		far.peers.exchange.Send(peer, encodeLists(crossing.Outgoing)...)
	}
	incoming, _ := device.Reverse(byRow, r.edges.Nodes())

	messages, err := far.peers.await(arrival)
	if err != nil {
		return nil, err
	}
	outgoing, leaving := graph.NoLists(), make([]int, size)
	for peer := range spans(far.firstServed) {
		asked, whole := decodeLists(messages[peer])
		if !whole {
			return nil, fmt.Errorf("rank %d sent %d words that are no list of rows", peer, len(messages[peer]))
		}
		asked.Sources = graph.Pick(far.servedTo(peer), asked.Sources)
		leaving[peer] = asked.Nodes()
		outgoing.Extend(asked)
	}
	return r.newRoute(incoming, starts(arriving), outgoing, starts(leaving)), nil
}

func (r *remote) newRoute(incoming graph.Adjacency, firstIn []int, outgoing graph.Adjacency, firstOut []int) *route {
	t := &route{peers: r.far.peers, backend: r.far.backend, own: r.own, firstIn: firstIn, firstOut: firstOut, outgoing: outgoing}
	if t.arriving() == 0 && outgoing.Nodes() == 0 {
		return nil
	}
	t.incoming = t.backend.Graph(device.Edges{Adjacency: incoming, Own: t.arriving()})
	return t
}

func (t *route) dense() program.Route {
	if t == nil {
		return nil
	}
	return func(x device.Matrix) program.Transfer { return sendDense(t, x) }
}

func (t *route) packed(zeros float64, scans bool) program.Route {
	if t == nil {
		return nil
	}
	return func(x device.Matrix) program.Transfer { return sendPacked(t, x, zeros, scans) }
}

// encodeLists ends with the offsets, the last of which gives the length of the rest.
func encodeLists(lists graph.Adjacency) [][]byte {
	return [][]byte{pages.Bytes(lists.Sources), pages.Bytes(lists.Weights), pages.Bytes(lists.Offsets)}
}

func decodeLists(message []float32) (lists graph.Adjacency, whole bool) {
	words := recast[int32](message)
	if len(words) == 0 || uint(words[len(words)-1]) > uint(len(words)-1)/2 {
		return lists, false
	}
	edges := int(words[len(words)-1])
	return graph.Adjacency{Sources: words[:edges], Weights: message[edges : 2*edges], Offsets: words[2*edges:]}, true
}

// picking returns the lists in which each row is one of the given.
func picking(rows []int32) graph.Adjacency {
	return graph.Adjacency{Offsets: graph.Span(0, len(rows)+1), Sources: rows, Weights: slices.Repeat([]float32{1}, len(rows))}
}

func (t *route) arriving() int { return t.firstIn[len(t.firstIn)-1] }

// outgoingSums returns the edges from the own rows to those that leave.
func (t *route) outgoingSums() device.Graph {
	if t.sums == nil {
		t.sums = t.backend.Graph(device.Edges{Adjacency: t.outgoing, Own: t.own})
	}
	return t.sums
}

// outgoingPlaces returns the places of each own row among those that leave.
func (t *route) outgoingPlaces() *graph.Adjacency {
	if t.places.Offsets == nil {
		t.places, _ = device.Reverse(t.outgoing, t.own)
	}
	return &t.places
}

func (t *route) release() {
	if t == nil {
		return
	}
	t.incoming.Release()
	if t.sums != nil {
		t.sums.Release()
	}
}
