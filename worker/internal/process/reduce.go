package process

import (
	"context"
	"time"

	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// reducer reduce-scatters the gradients of workers that all share memory, so that one model's worth crosses NATS
// however many they are. Each sums its shard in the order of ranks, as the coordinator would, to the same bits.
type reducer struct {
	counts exchange.Counts
	total  []float32
	waited time.Duration
}

func (r *reducer) reduceScatter(ctx context.Context, peers *exchange.Exchange, gradient *protocol.Gradient) error {
	me, ranks, values := peers.Rank(), peers.Size(), gradient.Values
	if ranks == 1 || peers.Remote() {
		return nil
	}
	shard := func(rank int) []float32 { return values[rank*len(values)/ranks : (rank+1)*len(values)/ranks] }
	own := shard(me)
	if r.counts == nil {
		r.counts, r.total = make(exchange.Counts, ranks), make([]float32, len(own))
		for from := range ranks {
			r.counts[from] = make([]int, ranks)
			for to := range ranks {
				if to != from {
					r.counts[from][to] = len(shard(to))
				}
			}
		}
	}
	if err := peers.Start(ctx, r.counts, 1, func(peer int, room []float32) { copy(room, shard(peer)) }); err != nil {
		return err
	}
	began := time.Now()
	others, err := peers.Wait(ctx)
	if err != nil {
		return err
	}
	defer peers.Release()
	r.waited += time.Since(began)
	for from := range ranks {
		term := own
		if from != me {
			term, others = others[:len(own)], others[len(own):]
		}
		if from == 0 {
			copy(r.total, term)
			continue
		}
		total := r.total[:len(term)]
		for i, value := range term {
			total[i] += value
		}
	}
	gradient.Values, gradient.Summed = r.total, true
	return nil
}
