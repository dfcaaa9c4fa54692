package engine

import (
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
)

// inTurns returns the Turns of a whole graph's hop whose halo is h, or nil if that arrives at once.
func (h *halo) inTurns() func() []program.HaloPart {
	if h.peers.turns <= 1 || h.peers.divides || h.idle {
		return nil
	}
	return func() []program.HaloPart {
		parts := make([]program.HaloPart, h.peers.turns)
		for turn := range parts {
			parts[turn] = h.turn(turn, len(parts))
		}
		return parts
	}
}

// turn returns one of so many equal parts of the halo. It has that share of each peer's rows, so no worker waits longer than another.
func (h *halo) turn(turn, turns int) program.HaloPart {
	share := func(rows int) (first, end int) {
		return int(int64(rows) * int64(turn) / int64(turns)), int(int64(rows) * int64(turn+1) / int64(turns))
	}
	asks := make(exchange.Counts, len(h.asks))
	for asker, row := range h.asks {
		for _, rows := range row {
			first, end := share(rows)
			asks[asker] = append(asks[asker], end-first)
		}
	}
	part := haloOf(h.peers, h.backend, asks)
	var places []int32
	for peer := range asks {
		first, end := share(len(h.servedTo(peer)))
		part.served = append(part.served, h.servedTo(peer)[first:end]...)
		first, end = share(h.first[peer+1] - h.first[peer])
		places = append(places, graph.Span(h.first[peer]+first, h.first[peer]+end)...)
	}
	return program.HaloPart{Halo: part, Places: places}
}
