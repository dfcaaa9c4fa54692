package fleet_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/worker"
	"github.com/kerf-gnn/kerf/worker/workertest"
)

// freezeVariable names a folder. The first worker to make it freezes before it joins.
const freezeVariable = "KERF_TEST_FREEZE"

func TestMain(m *testing.M) {
	if marker := os.Getenv(freezeVariable); marker != "" && os.Mkdir(marker, 0o700) == nil {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	}
	workertest.ServeIfLaunched(newAdder)
	os.Exit(m.Run())
}

// The step numbers at which an adder does something else.
const (
	crashingStep = -1
	slowStep     = -2
	echoStep     = -3
)

const silence = 2 * time.Second

// adder is an engine whose answer depends on every worker's parts: the
// weights times the summed lengths of all part files.
type adder struct {
	exchange *exchange.Exchange
	length   float32
}

func newAdder(_ context.Context, site workertest.Site, _ protocol.Assignment) (workertest.Engine, error) {
	engine := &adder{exchange: site.Exchange}
	for _, part := range site.Parts {
		content, err := os.ReadFile(part.Path)
		if err != nil {
			return nil, fault.Inputf("%w", err)
		}
		engine.length += float32(len(content))
	}
	return engine, nil
}

func (a *adder) Step(ctx context.Context, step protocol.Step) (gradient protocol.Gradient, err error) {
	switch step.Number {
	case crashingStep:
		panic("the engine broke")
	case echoStep:
		return protocol.Gradient{Values: step.Weights}, nil
	case slowStep:
		for began := time.Now(); time.Since(began) < silence+time.Second; {
			gradient.Loss++
		}
	}
	counts := make(exchange.Counts, a.exchange.Size())
	for from := range counts {
		counts[from] = slices.Repeat([]int{1}, len(counts))
	}
	err = a.exchange.Start(ctx, counts, len(step.Weights), func(_ int, row []float32) {
		for i, weight := range step.Weights {
			row[i] = weight * a.length
		}
	})
	if err != nil {
		return gradient, err
	}
	rows, err := a.exchange.Wait(ctx)
	if err != nil {
		return gradient, err
	}
	defer a.exchange.Release()
	gradient.Values = make([]float32, len(step.Weights))
	for i, value := range rows {
		gradient.Values[i%len(step.Weights)] += value
	}
	return gradient, nil
}

func (a *adder) Evaluate(context.Context, protocol.Evaluate) (protocol.Predictions, error) {
	return protocol.Predictions{}, nil
}
func (a *adder) Prefetch(context.Context, int) {}
func (a *adder) WaitSeconds() float64          { return 0 }
func (a *adder) Close()                        {}

// run drives a fleet as a coordinator would, over five parts of 15,000 bytes in all.
type run struct {
	*fleet.Fleet
	t       testing.TB
	parts   []protocol.PartFile
	ticket  protocol.Ticket
	workers []protocol.WorkerID
}

func cores(t testing.TB, workers int) launch.Placement {
	allowed, err := affinity.Allowed()
	require.NoError(t, err)
	placement := launch.Placement{Threads: slices.Repeat([]int{1}, workers)}
	for i := range workers {
		placement.Cores = append(placement.Cores, []int{allowed[i%len(allowed)]})
	}
	return placement
}

func start(t testing.TB, options fleet.Options) *run {
	options.Silence = cmp.Or(options.Silence, silence)
	started, err := fleet.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, started.Close()) })
	r := &run{Fleet: started, t: t}
	for index := range 5 {
		part := protocol.PartFile{Index: index, Path: filepath.Join(t.TempDir(), "part")}
		require.NoError(t, os.WriteFile(part.Path, make([]byte, 1000*(index+1)), 0o600))
		part.Hash, err = partition.HashFile(part.Path)
		require.NoError(t, err)
		r.parts = append(r.parts, part)
	}
	return r
}

func (r *run) await() []fleet.Member {
	members, err := r.Await(r.t.Context())
	require.NoError(r.t, err)
	return members
}

// next returns the next event of a kind. Replies before it are skipped.
func (r *run) next(kind fleet.Kind) fleet.Event {
	r.t.Helper()
	for timeout := time.After(30 * time.Second); ; {
		select {
		case event := <-r.Events():
			if event.Kind == kind {
				return event
			}
			require.Equal(r.t, fleet.Replied, event.Kind, "%s: %v", event.Member.Name, event.Cause)
		case <-timeout:
			require.FailNow(r.t, "no event", "of kind %d", kind)
		}
	}
}

// offer starts a new generation on the present members.
func (r *run) offer() {
	r.ticket = protocol.Ticket{Generation: r.ticket.Generation + 1}
	r.workers = nil
	for _, member := range r.Members() {
		r.workers = append(r.workers, member.ID)
	}
	for rank, id := range r.workers {
		prepare := &protocol.Prepare{Rank: rank, Peers: r.workers}
		for index := rank; index < len(r.parts); index += len(r.workers) {
			prepare.Parts = append(prepare.Parts, r.parts[index])
		}
		r.Send(protocol.Request{Ticket: r.ticket, Prepare: prepare}, id)
	}
}

func (r *run) prepare() {
	r.t.Helper()
	r.offer()
	for due := len(r.workers); due > 0; {
		reply := r.next(fleet.Replied).Reply
		require.Nil(r.t, reply.Failure)
		if reply.Ticket == r.ticket {
			due--
		}
	}
}

const weightCount = 300_001 // more than one NATS message holds

func (r *run) ask(step int) protocol.Request {
	r.ticket.Sequence++
	weights := make([]float32, weightCount)
	for i := range weights {
		weights[i] = float32((i + r.ticket.Sequence) % 100)
	}
	request := protocol.Request{Ticket: r.ticket, Step: &protocol.Step{Number: step, Weights: weights}}
	r.Send(request, r.workers...)
	return request
}

// check expects the right answer to the last step, once from each worker.
func (r *run) check() {
	r.t.Helper()
	replies := make([]*protocol.Gradient, len(r.workers))
	for range r.workers {
		event := r.next(fleet.Replied)
		require.Equal(r.t, r.ticket, event.Reply.Ticket)
		replies[slices.Index(r.workers, event.Member.ID)] = event.Reply.Gradient
	}
	require.NotContains(r.t, replies, (*protocol.Gradient)(nil))
	var sum []float32
	for _, gradient := range replies {
		sum = append(sum, gradient.Values...)
	}
	require.Len(r.t, sum, weightCount)
	for i, value := range sum {
		if value != float32((i+r.ticket.Sequence)%100*15_000*len(r.workers)) {
			require.FailNow(r.t, "wrong gradient", "value %d is %v", i, value)
		}
	}
}

func (r *run) step() {
	r.t.Helper()
	r.ask(1)
	r.check()
}

func (r *run) joinURL() string {
	words := strings.Fields(r.JoinLine())
	return words[len(words)-1]
}

// host is the workers of one `worker --join`.
type host struct {
	stop  context.CancelFunc
	ended chan error
}

func join(t *testing.T, workers int, options worker.JoinOptions) host {
	options.Workers, options.Cores = workers, affinity.FormatList(slices.Concat(cores(t, workers).Cores...))
	options.Wait, options.Linger = cmp.Or(options.Wait, time.Minute), cmp.Or(options.Linger, time.Minute)
	options.CacheDir = cmp.Or(options.CacheDir, t.TempDir())
	ctx, stop := context.WithCancel(t.Context())
	h := host{stop, make(chan error, 1)}
	go func() {
		h.ended <- worker.Join(ctx, options)
		close(h.ended)
	}()
	t.Cleanup(func() { t.Log("the host ended with:", <-h.ended) })
	return h
}
