package fleet

import (
	"context"
	"errors"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

func (f *Fleet) readReplies(ctx context.Context, w *worker) {
	defer w.duplex.Close()
	spare := make(chan []byte, 2)
	for size := 0; ; {
		var buffer []byte
		select {
		case buffer = <-spare:
		default:
			buffer = make([]byte, 0, size)
		}
		buffer, err := w.duplex.Receive(ctx, buffer[:0])
		if err != nil {
			return
		}
		reply, err := protocol.Decode[protocol.Reply](buffer)
		if err == nil && reply.Gradient != nil {
			size = len(buffer) + 64 // the next is as long, give or take its header
		}
		f.onReply(w, Event{Kind: Replied, Reply: reply, buffer: buffer, spare: spare}, err)
	}
}

func (f *Fleet) onReply(w *worker, event Event, malformed error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case f.roster.gone[w.ID]:
	case malformed != nil:
		f.lose(w, malformed)
		f.pool.Kill(w.ID)
	case w.Remote && event.Reply.Failure != nil && event.Reply.Failure.Host:
		w.place.retired = event.Reply.Failure.Cause
		f.lose(w, errors.New(w.place.retired))
	default:
		if event.Reply.Gradient != nil || event.Reply.Predictions != nil {
			w.place.losses = 0
		}
		w.record(event.Reply.Usage)
		event.Member = w.Member
		f.emit(event)
	}
}
