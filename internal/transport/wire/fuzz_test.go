package wire_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

// The format, written out again so that a change to it shows.
const (
	chunk, lastChunk, probe, status, rewind = 0, 1, 2, 3, 4
	headerSize                              = 9
)

func frameOf(kind byte, number uint64, body string) []byte {
	return append(binary.LittleEndian.AppendUint64([]byte{kind}, number), body...)
}

// FuzzFrames gives sealed frames, with a comma between them, to a receiver and to a sender that has chunks pending.
func FuzzFrames(f *testing.F) {
	const window = "\x20\x00\x00\x00\x00\x00\x00\x00"
	comma := []byte(",")
	f.Add(bytes.Join([][]byte{frameOf(chunk, 0, "a"), frameOf(lastChunk, 2, "late"), frameOf(lastChunk, 1, "b"), {chunk}}, comma))
	f.Add(bytes.Join([][]byte{frameOf(probe, 0, ""), frameOf(status, 0, window), frameOf(rewind, 1, window), frameOf(status, 3, window)}, comma))
	conn, streams := connect(f, serve(f, broker.Options{})), 0
	f.Fuzz(func(t *testing.T, data []byte) {
		streams++
		in, out := fmt.Sprint("in", streams), fmt.Sprint("out", streams)
		receiver, err := conn.NewReceiver(in, 1)
		require.NoError(t, err)
		defer receiver.Close()
		sender, err := conn.NewSender(out, nil)
		require.NoError(t, err)
		defer sender.Close()
		sender.Send([]byte("first"))
		sender.Send([]byte("second"))

		messages, next := [][]byte{nil}, uint64(0)
		for frame := range bytes.SplitSeq(data[:min(len(data), 4096)], comma) { // within a window
			conn.PublishFrame(out+".status", slices.Clone(frame))
			conn.PublishFrame(in, slices.Clone(frame))
			if len(frame) < headerSize || frame[0] > lastChunk || binary.LittleEndian.Uint64(frame[1:]) != next {
				continue
			}
			next++
			messages[len(messages)-1] = append(messages[len(messages)-1], frame[headerSize:]...)
			if frame[0] == lastChunk {
				messages = append(messages, nil)
			}
		}
		conn.PublishFrame(in, frameOf(lastChunk, next, ""))
		for _, message := range messages {
			expect(t, receiver, message)
		}
	})
}
