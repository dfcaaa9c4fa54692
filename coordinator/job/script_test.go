package job

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// TestScripts plays each file in testdata. An unindented line is something
// that happens, and the indented lines after it are what the schedule does.
//
//	spread|queue PARTS EPOCHS WORKER...  start one job, or a job per part
//	reply WORKER...                      its oldest waiting reply arrives
//	repeat WORKER                        its last reply arrives again
//	drop WORKER                          its oldest waiting reply vanishes
//	lose WORKER [replacing], join WORKER
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			script, err := os.ReadFile(path)
			require.NoError(t, err)
			var h *harness
			var played strings.Builder
			for line := range strings.Lines(string(script)) {
				if strings.HasPrefix(line, " ") {
					continue
				}
				played.WriteString(line)
				if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
					h = play(t, h, words[0], words[1:])
					h.carryOut()
					played.WriteString(h.transcript.String())
					h.transcript.Reset()
				}
			}
			require.Equal(t, string(script), played.String())
		})
	}
}

func play(t *testing.T, h *harness, verb string, words []string) *harness {
	oldest := func(id string) int {
		return slices.IndexFunc(h.pending, func(l letter) bool { return string(l.from) == id })
	}
	switch verb {
	case "spread", "queue":
		parts, _ := strconv.Atoi(words[0])
		epochs, _ := strconv.Atoi(words[1])
		h = newHarness(t, parts, words[2:]...)
		h.startToys(verb == "spread", parts, epochs)
	case "reply":
		for _, id := range words {
			h.deliver(oldest(id))
		}
	case "repeat":
		for _, l := range slices.Backward(h.delivered) {
			if string(l.from) == words[0] {
				h.hand(l)
				break
			}
		}
	case "drop":
		h.pending = slices.Delete(h.pending, oldest(words[0]), oldest(words[0])+1)
	case "lose":
		h.Lose(protocol.WorkerID(words[0]), len(words) > 1)
	case "join":
		h.Join(worker(words[0]))
	default:
		t.Fatalf("unknown verb %q", verb)
	}
	return h
}

// startToys starts one job on all parts, or a job on each.
func (h *harness) startToys(spread bool, parts, epochs int, states ...*State) (jobs []*Job) {
	var all []int
	for part := range parts {
		all = append(all, part)
	}
	share := 1
	if spread {
		share = parts
	}
	for own := range slices.Chunk(all, share) {
		state := toyState()
		if states != nil {
			state = states[len(jobs)]
		}
		jobs = append(jobs, New(toyPlan(len(jobs), epochs, own...), state))
	}
	h.start(spread, jobs...)
	return jobs
}
