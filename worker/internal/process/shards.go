package process

import (
	"context"
	"slices"
	"time"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

var kernels = kernel.Best()

// shards moves a vector between all of a job's workers, who each have all of it, and the coordinator, who deals
// with a shard per worker. So one model's worth crosses the coordinator's link, and about one each other host's,
// however many workers there are. A worker holds in turn
//
//	all of the vector  <->  its share among the workers of its host  <->  its share among all workers
//
// Gradients go to the right and are added up, each time in the order of ranks. Weights go to the left.
type shards struct {
	peers               *exchange.Exchange
	groups              []string // by rank; workers of one group share memory
	reducing, gathering []*hop
	waited              time.Duration
}

func newShards(peers *exchange.Exchange, ids []protocol.WorkerID) *shards {
	s := &shards{peers: peers}
	for _, id := range ids {
		s.groups = append(s.groups, id.Group())
	}
	return s
}

// span is a stretch of the vector.
type span struct{ first, end int }

func (s span) size() int            { return max(s.end-s.first, 0) }
func (s span) meet(other span) span { return span{max(s.first, other.first), min(s.end, other.end)} }

// in returns the values of s, given those of a span that holds it.
func (s span) in(outer span, values []float32) []float32 {
	return values[s.first-outer.first : s.end-outer.first]
}

// hop is one round, before which rank r holds from[r] and after which it holds to[r].
type hop struct {
	from, to []span
	adds     bool
	counts   exchange.Counts
	result   []float32
}

// plan returns the hops for a vector of this size, without those in which nothing would move.
func (s *shards) plan(size int, reducing bool) []*hop {
	ranks, members, placed := len(s.groups), map[string]int{}, map[string]int{}
	for _, group := range s.groups {
		members[group]++
	}
	whole, inHost, inJob := slices.Repeat([]span{{0, size}}, ranks), make([]span, ranks), make([]span, ranks)
	for rank, group := range s.groups {
		inHost[rank].first, inHost[rank].end = protocol.Shard(size, placed[group], members[group])
		inJob[rank].first, inJob[rank].end = protocol.Shard(size, rank, ranks)
		placed[group]++
	}
	hops := []*hop{}
	add := func(wide, narrow []span, withinHost bool) {
		if reducing {
			hops = append(hops, s.newHop(wide, narrow, withinHost, true))
		} else {
			hops = slices.Insert(hops, 0, s.newHop(narrow, wide, withinHost, false))
		}
	}
	if len(members) < ranks {
		add(whole, inHost, true)
	}
	if len(members) > 1 {
		add(inHost, inJob, false)
	}
	return hops
}

func (s *shards) newHop(from, to []span, withinHost, adds bool) *hop {
	h := &hop{from: from, to: to, adds: adds, result: make([]float32, to[s.peers.Rank()].size())}
	for sender, held := range from {
		row := make([]int, len(to))
		for receiver, wanted := range to {
			if receiver != sender && (!withinHost || s.groups[sender] == s.groups[receiver]) {
				row[receiver] = held.meet(wanted).size()
			}
		}
		h.counts = append(h.counts, row)
	}
	return h
}

// reduceScatter returns this worker's shard of the sum of all workers' gradients. It is valid until the next call.
func (s *shards) reduceScatter(ctx context.Context, gradient []float32) ([]float32, error) {
	if s.reducing == nil {
		s.reducing = s.plan(len(gradient), true)
	}
	return s.move(ctx, s.reducing, gradient)
}

// allGather returns all of the size weights of which each worker has a shard. They are valid until the next call.
func (s *shards) allGather(ctx context.Context, shard []float32, size int) ([]float32, error) {
	if s.gathering == nil {
		s.gathering = s.plan(size, false)
	}
	return s.move(ctx, s.gathering, shard)
}

func (s *shards) move(ctx context.Context, hops []*hop, values []float32) ([]float32, error) {
	me := s.peers.Rank()
	for _, h := range hops {
		held := h.from[me]
		err := s.peers.Start(ctx, h.counts, 1, func(peer int, room []float32) {
			copy(room, held.meet(h.to[peer]).in(held, values))
		})
		if err != nil {
			return nil, err
		}
		began := time.Now()
		arrived, err := s.peers.Wait(ctx)
		s.waited += time.Since(began)
		if err != nil {
			return nil, err
		}
		h.combine(me, values, arrived)
		s.peers.Release()
		values = h.result
	}
	return values, nil
}

// combine makes the result from what rank me held and what has arrived.
func (h *hop) combine(me int, own, arrived []float32) {
	if h.adds {
		clear(h.result)
	}
	for sender, held := range h.from {
		shared := held.meet(h.to[me])
		term := arrived[:h.counts[sender][me]]
		arrived = arrived[len(term):]
		if sender == me && shared.size() > 0 {
			term = shared.in(held, own)
		}
		if len(term) == 0 {
			continue
		}
		if room := shared.in(h.to[me], h.result); h.adds {
			kernels.Add(room, room, term)
		} else {
			copy(room, term)
		}
	}
}
