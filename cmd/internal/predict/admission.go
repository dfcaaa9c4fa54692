package predict

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// A small body or reply costs no more than its connection does.
const (
	smallBody  = 16 << 10 // bytes
	smallReply = 100_000  // logits
)

// admission bounds the server's memory, however many requests come at once. Each queue is first come, first served.
// Only a large body or reply holds a place while it waits for its client, so a slow client never delays a small
// request, and it delays a large one until its own timeout at most.
type admission struct {
	reading   *semaphore.Weighted // large bodies
	decoding  *semaphore.Weighted // bytes of JSON, which grow some tenfold
	computing *semaphore.Weighted // new nodes: each uses every core, and may need much memory
	writing   *semaphore.Weighted // large replies, so that those that begin also end in time
}

func newAdmission() admission {
	return admission{
		reading:   semaphore.NewWeighted(8),
		decoding:  semaphore.NewWeighted(maxBody),
		computing: semaphore.NewWeighted(1),
		writing:   semaphore.NewWeighted(4),
	}
}

// endpoint makes the reply to a body.
type endpoint func(ctx context.Context, body []byte) (response, error)

// respond answers one request. If it returns an error, it has written nothing.
func (s *service) respond(ctx context.Context, w http.ResponseWriter, body io.Reader, reply endpoint) error {
	content, err := io.ReadAll(io.LimitReader(body, smallBody))
	if len(content) == smallBody {
		if err := s.reading.Acquire(ctx, 1); err != nil {
			return err
		}
		defer s.reading.Release(1)
		content, err = io.ReadAll(io.MultiReader(bytes.NewReader(content), body))
	}
	if err != nil {
		return fault.Inputf("reading the request: %w", err)
	}
	answer, err := reply(ctx, content)
	if err != nil {
		return err
	}
	if answer.rows*answer.logits > smallReply {
		if err := s.writing.Acquire(ctx, 1); err != nil {
			return err
		}
		defer s.writing.Release(1)
	}
	w.Header().Set("Content-Type", "application/json")
	if err := answer.write(w, s.model.Encoding.AnswersRows() && !s.model.Encoding.OfTables().Keyed()); err != nil {
		panic(http.ErrAbortHandler) // net/http's way to break off, so that half a reply cannot pass for a whole one
	}
	return nil
}

func (r response) at(i int, ofRows bool) any {
	if r.list != nil {
		return r.list(i)
	}
	return r.row(i).about(ofRows)
}

func (r response) write(w io.Writer, ofRows bool) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	text.WriteString(`{"predictions":[`)
	for i := range r.rows {
		if i > 0 {
			text.WriteByte(',')
		}
		if err := encoder.Encode(r.at(i, ofRows)); err != nil {
			return err
		}
		text.Truncate(text.Len() - len("\n"))
		if _, err := text.WriteTo(w); err != nil {
			return err
		}
	}
	text.WriteString("]}\n")
	_, err := text.WriteTo(w)
	return err
}
