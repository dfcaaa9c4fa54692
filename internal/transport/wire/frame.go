package wire

import "encoding/binary"

// A stream is a run of numbered chunks on its subject, answered by statuses on
// a second one. NATS keeps order, so a receiver that sees a number beyond the
// next knows that chunks were lost, and asks the sender to go back. A sender
// that hears nothing sends a probe with its count, which uncovers a lost tail.
// Nothing is sent twice to a peer that is merely slow.
//
// A frame is a kind, a number and a body. Its route may add a seal.
type frame []byte

// The kinds of frame, with what their number means.
const (
	chunk     = iota // its place in the stream
	lastChunk        // the same; it ends a message
	probe            // the chunks sent so far
	status           // the chunks received; the body is the count that may be sent
	rewind           // a status that asks for all later chunks again
)

const (
	headerSize = 9
	// maxFrame lets a chunk and its NATS header fill one TLS record. A server then passes it on without a
	// copy to the heap, which it makes of every message that takes two reads.
	maxFrame   = 16<<10 - 128
	minPayload = 1 << 10

	// A window is the number of chunks that may be sent but not yet read. All
	// streams into one process share windowBudget, which keeps it clear of the
	// server's limit on slow consumers.
	minWindow    = 16
	maxWindow    = 1024
	windowBudget = 1536
)

func newFrame(room []byte, kind byte, number uint64) frame {
	return binary.LittleEndian.AppendUint64(append(room[:0], kind), number)
}

func (f frame) kind() byte     { return f[0] }
func (f frame) number() uint64 { return binary.LittleEndian.Uint64(f[1:]) }
func (f frame) body() []byte   { return f[headerSize:] }

func statusSubject(subject string) string { return subject + ".status" }
