package engine

import (
	"iter"
	"slices"
	"time"

	"github.com/kerf-gnn/kerf/internal/transport/exchange"
)

// span is the rows of one peer.
type span struct{ first, end int }

func (s span) count() int { return s.end - s.first }

// spans yields the peers that have any rows, given where those of each start.
func spans(firsts []int) iter.Seq2[int, span] { return spansFrom(0, firsts) }

// inTurn is spans from the next rank on, which keeps the workers from all sending to one peer at once.
func (p *peers) inTurn(firsts []int) iter.Seq2[int, span] {
	return spansFrom(p.exchange.Rank()+1, firsts)
}

func spansFrom(start int, firsts []int) iter.Seq2[int, span] {
	return func(yield func(int, span) bool) {
		size := len(firsts) - 1
		for i := range size {
			peer := (start + i) % size
			if rows := (span{firsts[peer], firsts[peer+1]}); rows.count() > 0 && !yield(peer, rows) {
				return
			}
		}
	}
}

// expect starts to receive a message of about so many words from each remote peer that has rows.
func (p *peers) expect(firsts []int, words func(peer, rows int) int) *exchange.Arrival {
	rooms := make([][]float32, len(firsts)-1)
	for peer, rows := range spans(firsts) {
		rooms[peer] = p.buffers.take(words(peer, rows.count()))
	}
	return p.exchange.Receive(rooms)
}

func (p *peers) await(arrival *exchange.Arrival) ([][]float32, error) {
	began := time.Now()
	defer func() { p.waited += time.Since(began) }()
	return arrival.Wait(p.ctx)
}

// buffers is the free memory for messages, by ascending capacity. Reusing it saves a step its page faults.
type buffers [][]float32

// take returns so many floats of no particular content. They are never nil.
func (b *buffers) take(size int) []float32 {
	if size == 0 {
		return []float32{}
	}
	at, _ := b.search(size)
	if at == len(*b) {
		*b = (*b)[:max(at-1, 0)] // the largest makes way, so that they do not pile up as batches vary
		return make([]float32, size, size+size/8)
	}
	room := (*b)[at]
	*b = slices.Delete(*b, at, at+1)
	return room[:size]
}

func (b *buffers) give(room []float32) {
	if cap(room) > 0 {
		at, _ := b.search(cap(room))
		*b = slices.Insert(*b, at, room)
	}
}

func (b *buffers) search(size int) (int, bool) {
	return slices.BinarySearchFunc(*b, size, func(room []float32, size int) int { return cap(room) - size })
}
