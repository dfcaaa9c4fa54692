package engine

import (
	"context"
	"slices"
	"time"
	"unsafe"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
)

// peers runs the collective rounds of one worker, and times their waits.
type peers struct {
	exchange *exchange.Exchange
	ctx      context.Context // of the request being answered
	waited   time.Duration
	outboxes device.Resident // if set, it carries the halos
	buffers  buffers
	divides  bool // sums take the rows of other hosts by routes, and not in the halo
	turns    int  // otherwise the halo of a whole graph arrives in so many
}

func (p *peers) alone() bool { return p.exchange.Size() == 1 }

func (p *peers) start(counts exchange.Counts, width int, fill func(peer int, rows []float32)) error {
	began := time.Now()
	defer func() { p.waited += time.Since(began) }()
	return p.exchange.Start(p.ctx, counts, width, func(peer int, rows []float32) {
		filling := time.Now()
		fill(peer, rows)
		p.waited -= time.Since(filling)
	})
}

func (p *peers) wait() ([]float32, error) {
	began := time.Now()
	defer func() { p.waited += time.Since(began) }()
	return p.exchange.Wait(p.ctx)
}

// word is a type that can cross the exchange as the bits of floats.
type word interface{ int32 | float32 | float64 }

func recast[To, From word](values []From) []To {
	count := len(values) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), count)
}

// allToAll sends each peer what outgoing returns for it, width values a row, and
// returns what arrives in the order of ranks.
func allToAll[T word](p *peers, counts exchange.Counts, width int, outgoing func(peer int) []T) ([]T, error) {
	width *= int(unsafe.Sizeof(T(0))) / 4
	if err := p.start(counts, width, func(peer int, rows []float32) { copy(rows, recast[float32](outgoing(peer))) }); err != nil {
		return nil, err
	}
	arrived, err := p.wait()
	if err != nil {
		return nil, err
	}
	defer p.exchange.Release()
	values := make([]T, len(recast[T](arrived)))
	copy(recast[float32](values), arrived)
	return values, nil
}

// allGather returns the values of all workers, which are equally many, in the order of ranks.
func allGather[T word](p *peers, values []T) ([]T, error) {
	size := p.exchange.Size()
	counts := make(exchange.Counts, size)
	ones := make([]int, size)
	for rank := range size {
		ones[rank], counts[rank] = 1, ones
	}
	return allToAll(p, counts, len(values), func(int) []T { return values })
}

// allReduce adds up values over all workers. Every worker adds in the order of
// ranks, so all get the same bits.
func (p *peers) allReduce(values []float64) error {
	all, err := allGather(p, values)
	clear(values)
	for i, value := range all {
		values[i%len(values)] += value
	}
	return err
}

// agree returns the counts of a round in which this worker sends rows[peer] rows to each peer.
func (p *peers) agree(rows []int32) (exchange.Counts, error) {
	all, err := allGather(p, rows)
	counts := make(exchange.Counts, len(rows))
	for i, count := range all {
		counts[i/len(rows)] = append(counts[i/len(rows)], int(count))
	}
	return counts, err
}

// allGatherLists returns the lists of all workers, joined in the order of ranks, and the length of each.
func (p *peers) allGatherLists(list []int32) (all []int32, lengths []int, err error) {
	counts, err := p.agree(slices.Repeat([]int32{int32(len(list))}, p.exchange.Size()))
	if err != nil {
		return nil, nil, err
	}
	for _, row := range counts {
		lengths = append(lengths, row[0])
	}
	all, err = allToAll(p, counts, 1, func(int) []int32 { return list })
	return all, lengths, err
}
