package fleet

import (
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// Send queues a request for each of the workers. It does not wait for them,
// and keeps none of the request's slices. Lost workers are skipped.
//
// Local workers read a request's weights in shared memory, where the next
// request overwrites them. So send one only when the last has been answered by
// all, or its generation has been given up.
func (f *Fleet) Send(request protocol.Request, to ...protocol.WorkerID) {
	var near, far []wire.Duplex
	board := 0
	f.mutex.Lock()
	if f.life.Err() != nil {
		f.mutex.Unlock()
		return
	}
	for _, id := range to {
		w := f.roster.present[id]
		if w == nil {
			continue
		}
		w.place.asked = true
		if w.Remote || f.pool.Memory == nil {
			far = append(far, w.duplex)
		} else {
			near, board = append(near, w.duplex), w.place.slot
		}
	}
	if request.Prepare != nil {
		request.Prepare = f.complete(request.Ticket, *request.Prepare)
	}
	posted := request
	if len(near) > 0 && request.Weights() != nil {
		posted = f.post(request, board)
	}
	f.mutex.Unlock()
	send(&posted, near)
	send(&request, far)
}

func send(request *protocol.Request, duplexes []wire.Duplex) {
	if len(duplexes) == 0 {
		return
	}
	pieces := protocol.Encode(request)
	for _, duplex := range duplexes {
		duplex.Send(pieces...)
	}
}

// complete gives a generation its inboxes, and lets remote workers fetch its parts.
func (f *Fleet) complete(generation protocol.Ticket, prepare protocol.Prepare) *protocol.Prepare {
	generation.Sequence = 0
	if _, known := f.inboxes[generation]; !known {
		f.inboxes[generation] = f.nextInbox
		f.nextInbox += len(prepare.Peers)
	}
	prepare.FirstInbox = f.inboxes[generation]
	if f.parts != nil {
		f.parts.offer(prepare.Parts)
	}
	return &prepare
}

// post returns the request with its weights moved to a board in shared memory.
// A board belongs to one of the request's workers, so no other job writes to it.
func (f *Fleet) post(request protocol.Request, board int) protocol.Request {
	weights := *request.Weights()
	room, err := f.pool.Memory.Board(board, len(weights))
	if err != nil {
		f.failLocked(err)
		return request
	}
	if request.Step != nil {
		request.Step = new(*request.Step)
	} else {
		request.Evaluate = new(*request.Evaluate)
	}
	*request.Weights(), request.Posted = nil, protocol.Posted{Board: board, Count: copy(room, weights)}
	return request
}
