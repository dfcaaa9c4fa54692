package program

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Turn is the part of a halo that one round of the exchange brings, and the edges that start there.
type Turn struct {
	Halo  Halo
	Edges device.Graph
}

// Turns is the graph of a weighted sum whose halo arrives a part at a time, so that the inbox need not hold it whole.
// The first turn's edges include those from the own rows. Any other has only its part of the halo, in the place of own rows.
type Turns []Turn

// Targets implements device.Graph.
func (t Turns) Targets() int { return t[0].Edges.Targets() }

// Release implements device.Graph.
func (t Turns) Release() {
	for _, turn := range t {
		turn.Halo.Release()
		turn.Edges.Release()
	}
}

// HaloPart is a halo of some of another's nodes.
type HaloPart struct {
	Halo
	Places []int32 // of its nodes in the other
}

// divideIntoTurns deals weighted edges to the parts of their halo.
func divideIntoTurns(backend device.Backend, all device.Edges, parts []HaloPart) Turns {
	type seat struct{ turn, source int32 }
	seats, divided := make([]seat, all.Halo), make([]device.Edges, len(parts))
	for turn, part := range parts {
		first := 0
		divided[turn] = device.Edges{Own: len(part.Places)}
		if turn == 0 {
			first, divided[turn] = all.Own, device.Edges{Own: all.Own, Halo: len(part.Places)}
		}
		for i, place := range part.Places {
			seats[place] = seat{int32(turn), int32(first + i)}
		}
	}
	seatOf := func(source int32) seat {
		if int(source) < all.Own {
			return seat{0, source}
		}
		return seats[int(source)-all.Own]
	}

	counts, targets := make([]int, len(parts)), all.Adjacency.Nodes()
	for run := range scratch.Runs(all.Sources) {
		for _, source := range run {
			counts[seatOf(source).turn]++
		}
	}
	for turn, count := range counts {
		divided[turn].Adjacency = graph.Adjacency{
			Offsets: make([]int32, 1, targets+1),
			Sources: scratch.Beside[int32](all.Sources, count)[:0],
			Weights: scratch.Beside[float32](all.Sources, count)[:0],
		}
	}
	for target := range targets {
		scratch.Pace(target)
		for edge := all.Offsets[target]; edge < all.Offsets[target+1]; edge++ {
			to := seatOf(all.Sources[edge])
			divided[to.turn].Add(to.source, all.Weights[edge])
		}
		for turn := range divided {
			divided[turn].EndRow()
		}
	}
	scratch.Free(all.Weights)

	turns := make(Turns, len(parts))
	for turn, part := range parts {
		turns[turn] = Turn{part.Halo, backend.Graph(divided[turn])}
	}
	return turns
}

// turns returns those of the call's sum. There is one unless its graph is divided.
func (c *Call) turns() Turns {
	if turns, divided := c.edges.(Turns); divided {
		return turns
	}
	return Turns{{c.halo, c.edges}}
}

// sum takes over x. A turn's rows are added, and so released, before the next are fetched.
func (t Turns) sum(b device.Backend, x device.Matrix) (device.Matrix, error) {
	halo, err := t[0].Halo.Fetch(x)
	if err != nil {
		return nil, err
	}
	defer x.Release()
	y := b.Aggregate(t[0].Edges, x.Retain(), halo)
	for _, turn := range t[1:] {
		b.Materialise(y)
		if halo, err = turn.Halo.Fetch(x); err != nil {
			return nil, err
		}
		y = b.Add(y, b.Aggregate(turn.Edges, halo, b.Wrap(0, x.Cols(), nil, nil)))
	}
	return y, nil
}

// sumGrad takes over g, and returns the gradient of x.
func (t Turns) sumGrad(b device.Backend, g device.Matrix) (device.Matrix, error) {
	last := len(t) - 1
	for range last {
		g.Retain()
	}
	dx, err := t[0].Halo.Return(b.AggregateGrad(t[0].Edges, g))
	for turn := 1; turn <= last && err == nil; turn++ {
		b.Materialise(dx)
		ofHalo, none := b.AggregateGrad(t[turn].Edges, g)
		none.Release()
		dx, err = t[turn].Halo.Return(dx, ofHalo)
	}
	return dx, err
}
