package worker

import (
	"context"
	"time"

	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// summer adds up the gradients of workers that all share memory, so that one
// model's worth crosses NATS however many they are. Each takes a stretch, and
// adds in the order of ranks as the coordinator would, to the same bits.
type summer struct {
	counts exchange.Counts
	total  []float32
	waited time.Duration
}

func (s *summer) sum(ctx context.Context, peers exchange.Exchange, gradient *protocol.Gradient) error {
	me, ranks, values := peers.Rank(), peers.Size(), gradient.Values
	if ranks == 1 || peers.Remote() {
		return nil
	}
	stretch := func(rank int) []float32 { return values[rank*len(values)/ranks : (rank+1)*len(values)/ranks] }
	own := stretch(me)
	if s.counts == nil {
		s.counts, s.total = make(exchange.Counts, ranks), make([]float32, len(own))
		for from := range ranks {
			s.counts[from] = make([]int, ranks)
			for to := range ranks {
				if to != from {
					s.counts[from][to] = len(stretch(to))
				}
			}
		}
	}
	if err := peers.Start(ctx, s.counts, 1, func(peer int, room []float32) { copy(room, stretch(peer)) }); err != nil {
		return err
	}
	began := time.Now()
	others, err := peers.Wait(ctx)
	if err != nil {
		return err
	}
	defer peers.Release()
	s.waited += time.Since(began)
	for from := range ranks {
		term := own
		if from != me {
			term, others = others[:len(own)], others[len(own):]
		}
		if from == 0 {
			copy(s.total, term)
			continue
		}
		total := s.total[:len(term)]
		for i, value := range term {
			total[i] += value
		}
	}
	gradient.Values, gradient.Summed = s.total, true
	return nil
}
