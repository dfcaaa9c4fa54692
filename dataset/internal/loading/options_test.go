package loading

import (
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// slowWriter loses a line if two writes overlap.
type slowWriter struct{ text string }

func (w *slowWriter) Write(line []byte) (int, error) {
	before := w.text
	runtime.Gosched()
	w.text = before + string(line)
	return len(line), nil
}

func TestReadersTakeTurnsAtTheNotes(t *testing.T) {
	const lines = 100
	var notes slowWriter
	o := &Options{Flags: Flags{Notes: &notes}}
	var group sync.WaitGroup
	for range lines {
		group.Go(func() { o.Notef("a note") })
		group.Go(func() { o.Warnf("a doubt") })
	}
	group.Wait()
	require.Equal(t, 2*lines, strings.Count(notes.text, "\n"))
	require.Len(t, o.Warnings(), lines)
}
