package fleet

import (
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// Send queues a request for each of the workers. It does not wait for them,
// and keeps none of the request's slices. Lost workers are skipped.
//
// A request with weights goes to all of a job's workers, in the order of ranks.
// If they are all local, they read the weights in shared memory, where the next
// request overwrites them. So send one only when the last has been answered by
// all, or its generation has been given up. Otherwise each gets a shard.
func (f *Fleet) Send(request protocol.Request, to ...protocol.WorkerID) {
	f.mutex.Lock()
	if f.life.Err() != nil {
		f.mutex.Unlock()
		return
	}
	present, near := map[int]wire.Duplex{}, f.pool.Memory != nil
	board := 0
	for rank, id := range to {
		if w := f.roster.present[id]; w != nil {
			w.place.asked = true
			present[rank], near, board = w.duplex, near && !w.Remote, w.place.slot
		}
	}
	if request.Prepare != nil {
		request.Prepare = f.complete(request.Ticket, *request.Prepare)
	}
	if near && len(present) > 0 && request.Weights() != nil {
		request = f.post(request, board)
	}
	f.mutex.Unlock()
	for rank, duplex := range present {
		own := request
		if weights := request.Weights(); weights != nil && !near {
			first, end := protocol.Shard(len(*weights), rank, len(to))
			own = withWeights(request, (*weights)[first:end])
			own.Sharded = len(*weights)
		}
		duplex.Send(protocol.Encode(&own)...)
	}
}

// withWeights returns a copy of a Step or an Evaluate with other weights.
func withWeights(request protocol.Request, weights []float32) protocol.Request {
	if request.Step != nil {
		request.Step = new(*request.Step)
	} else {
		request.Evaluate = new(*request.Evaluate)
	}
	*request.Weights() = weights
	return request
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
	request.Posted = protocol.Posted{Board: board, Count: copy(room, weights)}
	return withWeights(request, nil)
}
