package engine

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/packed"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
)

// transfer is what both kinds of program.Transfer share.
type transfer struct {
	*route
	cols    int
	arrival *exchange.Arrival
}

// await works on meanwhile until the messages are here.
func (t *transfer) await(meanwhile device.Matrix) ([][]float32, error) {
	if !t.arrival.Done() {
		t.backend.Advance(meanwhile, func() bool {
			runtime.Gosched() // with one core, the network's goroutines run now or in 10 ms
			return t.arrival.Done()
		})
	}
	return t.peers.await(t.arrival)
}

// send queues a message, and lets the network begin on it.
func (t *transfer) send(peer int, pieces ...[]byte) {
	t.peers.exchange.Send(peer, pieces...)
	runtime.Gosched()
}

// denseTransfer carries whole rows, which may be sums.
type denseTransfer struct {
	transfer
	rows []float32 // that arrive
}

func sendDense(by *route, x device.Matrix) *denseTransfer {
	t := &denseTransfer{transfer: transfer{route: by, cols: x.Cols()}}
	t.start(t.backend.Aggregate(t.outgoingSums(), x.Retain(), t.backend.Wrap(0, t.cols, nil, nil)), t.firstOut, t.firstIn)
	return t
}

// start takes over m and sends each peer its rows. It expects those of the peers side by side.
func (t *denseTransfer) start(m device.Matrix, firstOut, firstIn []int) {
	defer m.Release()
	t.rows = t.peers.buffers.take(firstIn[len(firstIn)-1] * t.cols)
	rooms := make([][]float32, len(firstIn)-1)
	for peer, rows := range spans(firstIn) {
		rooms[peer] = slices.Clip(t.rows[rows.first*t.cols : rows.end*t.cols])
	}
	t.arrival = t.peers.exchange.Receive(rooms)
	for peer, rows := range t.peers.inTurn(firstOut) {
		room := t.peers.buffers.take(rows.count() * t.cols)
		t.backend.Read(m, rows.first, room)
		t.send(peer, pages.Bytes(room))
		t.peers.buffers.give(room)
	}
}

func (t *denseTransfer) finish(meanwhile device.Matrix, firstIn []int) (device.Matrix, error) {
	messages, err := t.await(meanwhile)
	if err != nil {
		return nil, err
	}
	for peer, rows := range spans(firstIn) {
		if got, due := len(messages[peer]), rows.count()*t.cols; got != due {
			return nil, fmt.Errorf("rank %d sent %d values where %d were due", peer, got, due)
		}
	}
	rows := t.rows
	return t.backend.Wrap(len(rows)/t.cols, t.cols, rows, func() { t.peers.buffers.give(rows) }), nil
}

// Receive implements program.Transfer.
func (t *denseTransfer) Receive(meanwhile device.Matrix) (device.Matrix, device.Graph, error) {
	rows, err := t.finish(meanwhile, t.firstIn)
	return rows, t.incoming, err
}

// SendBack implements program.Transfer.
func (t *denseTransfer) SendBack(g device.Matrix) { t.start(g, t.firstIn, t.firstOut) }

// ReceiveBack implements program.Transfer.
func (t *denseTransfer) ReceiveBack(own device.Matrix) (device.Matrix, error) {
	returned, err := t.finish(own, t.firstOut)
	if err != nil {
		return nil, err
	}
	spread, none := t.backend.AggregateGrad(t.outgoingSums(), returned)
	none.Release()
	return t.backend.Add(own, spread), nil
}

// packedTransfer carries rows without their zeros. Both ends keep the pattern, so gradients return as bare values.
type packedTransfer struct {
	transfer
	zeros     float64
	sent, got []*packed.Rows // by peer
}

// sendPacked reads all of x if it may scan, so that x need not be stored. Otherwise it selects the rows that leave.
func sendPacked(by *route, x device.Matrix, zeros float64, scans bool) *packedTransfer {
	t, size := &packedTransfer{transfer: transfer{route: by, cols: x.Cols()}, zeros: zeros}, by.peers.exchange.Size()
	t.sent, t.got = make([]*packed.Rows, size), make([]*packed.Rows, size)
	t.arrival = t.peers.expect(t.firstIn, func(_, rows int) int { return t.wordsFor(rows) })
	picks := t.outgoing.Sources
	if scans && len(picks) > 0 {
		x.Retain()
	} else {
		x, picks = t.backend.Select(x, picks), t.outgoing.Offsets // each list has one row, so these count from 0
	}
	for peer, rows := range spans(t.firstOut) {
		t.sent[peer] = packed.New(rows.count(), t.cols, t.peers.buffers.take(t.wordsFor(rows.count())))
	}
	first := 0
	t.backend.Scan(x, func(run []float32) {
		for peer, rows := range spans(t.firstOut) {
			sent := t.sent[peer]
			for _, pick := range picks[rows.first+sent.Len() : rows.end] { // they ascend
				at := (int(pick) - first) * t.cols
				if at >= len(run) {
					break
				}
				sent.Append(run[at:])
			}
		}
		first += len(run) / t.cols
	})
	for peer := range t.peers.inTurn(t.firstOut) {
		t.send(peer, t.sent[peer].Message()...)
	}
	t.free(t.sent...)
	return t
}

// wordsFor returns room enough for so many rows, unless they are denser than usual.
func (t *packedTransfer) wordsFor(rows int) int {
	return int(1.1 * float64(rows) * packed.Words(t.cols, t.zeros))
}

// free leaves only the patterns.
func (t *packedTransfer) free(all ...*packed.Rows) {
	for _, rows := range all {
		if rows != nil {
			t.peers.buffers.give(rows.Values)
			rows.Values = nil
		}
	}
}

// peerOf returns whose rows a place lies among, given where each peer's start.
func peerOf(firsts []int, place int) int {
	next, _ := slices.BinarySearch(firsts, place+1)
	return next - 1
}

// Receive implements program.Transfer.
func (t *packedTransfer) Receive(meanwhile device.Matrix) (device.Matrix, device.Graph, error) {
	messages, err := t.await(meanwhile)
	if err != nil {
		return nil, nil, err
	}
	for peer, rows := range spans(t.firstIn) {
		if t.got[peer], err = packed.Decode(messages[peer], rows.count(), t.cols); err != nil {
			return nil, nil, fmt.Errorf("rows of rank %d: %w", peer, err)
		}
	}
	add := func(first int, rows []float32) {
		for i := range len(rows) / t.cols {
			peer := peerOf(t.firstIn, first+i)
			t.got[peer].AddTo(rows[i*t.cols:], first+i-t.firstIn[peer])
		}
	}
	source := device.Source{Add: add, Done: func() { t.free(t.got...) }, Zeros: t.zeros}
	return t.backend.Generate(t.arriving(), t.cols, source), t.incoming, nil
}

// SendBack implements program.Transfer. A peer's gradient leaves as soon as it is whole.
func (t *packedTransfer) SendBack(g device.Matrix) {
	t.arrival = t.peers.expect(t.firstOut, func(peer, _ int) int { return t.sent[peer].Nonzeros() + packed.Slack })
	var gradient packed.Rows
	place := 0
	t.backend.Scan(g, func(rows []float32) {
		for row := range slices.Chunk(rows, t.cols) {
			peer := peerOf(t.firstIn, place)
			if place == t.firstIn[peer] {
				gradient = *t.got[peer] // whose own values g may still be reading
				gradient.Values = t.peers.buffers.take(gradient.Nonzeros() + packed.Slack)[:gradient.Nonzeros()]
			}
			gradient.Overwrite(place-t.firstIn[peer], row)
			place++
			if place == t.firstIn[peer+1] {
				t.send(peer, pages.Bytes(gradient.Values))
				t.free(&gradient)
			}
		}
	})
}

// ReceiveBack implements program.Transfer.
func (t *packedTransfer) ReceiveBack(own device.Matrix) (device.Matrix, error) {
	messages, err := t.await(own)
	if err != nil {
		return nil, err
	}
	for peer := range spans(t.firstOut) {
		if err := t.sent[peer].SetValues(messages[peer]); err != nil {
			return nil, fmt.Errorf("gradients of rank %d: %w", peer, err)
		}
	}
	places := t.outgoingPlaces()
	add := func(first int, rows []float32) {
		for i := range len(rows) / t.cols {
			for _, place := range places.SourcesOf(first + i) {
				peer := peerOf(t.firstOut, int(place))
				t.sent[peer].AddTo(rows[i*t.cols:], int(place)-t.firstOut[peer])
			}
		}
	}
	source := device.Source{Add: add, Done: func() { t.free(t.sent...) }}
	return t.backend.Add(own, t.backend.Generate(t.own, t.cols, source)), nil
}
