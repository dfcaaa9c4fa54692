package job

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
)

// A toy problem stands in for the engine. Part p is one node that pulls two
// weights towards (p, step); its validation loss is their distance from 1.
func toyPlan(id, epochs int, parts ...int) Plan {
	plan := Plan{
		ID: id, Trainable: 2, Nodes: 16, LearningRate: 0.3, WeightDecay: 0.01, Epochs: epochs, EvalEvery: 1,
		Evaluator: toyEvaluator{}, Validates: true, Calibrates: true, Assignment: protocol.Assignment{Model: models.Spec{Classes: 1}},
	}
	for _, part := range parts {
		plan.Parts = append(plan.Parts, protocol.PartFile{Index: part})
	}
	return plan
}

func toyState() *State { return Fresh([]float32{0.1, -0.7, 0}) }

func toyAnswer(parts []protocol.PartFile, request protocol.Request) *protocol.Reply {
	reply := &protocol.Reply{Ticket: request.Ticket}
	switch {
	case request.Prepare != nil:
		reply.Ready = &protocol.Ready{}
	case request.Step != nil:
		reply.Gradient = &protocol.Gradient{Values: make([]float32, 2), Statistics: []float32{1}}
		for _, part := range parts {
			for i, target := range []int{part.Index, request.Step.Number} {
				miss := request.Step.Weights[i] - float32(target)
				reply.Gradient.Values[i] += miss / 3
				reply.Gradient.Loss += float64(miss * miss / 6)
			}
		}
	default:
		p := &task.Partial{Sums: []float64{0}}
		for _, part := range parts {
			p.Nodes, p.Values = append(p.Nodes, int32(part.Index)), append(p.Values, request.Evaluate.Weights[0])
			p.Sums[0] += math.Abs(float64(request.Evaluate.Weights[0]) - 1)
		}
		reply.Predictions = p
	}
	return reply
}

type toyEvaluator struct{}

func (toyEvaluator) Fit(validation []task.Partial) task.Calibration {
	return task.Calibration{Temperature: float64(1 + len(validation))}
}

func (toyEvaluator) Score(validation []task.Partial) (metrics task.Metrics) {
	for _, p := range validation {
		metrics.Loss += p.Sums[0]
	}
	return metrics
}

// letter is a reply on its way.
type letter struct {
	from  protocol.WorkerID
	reply *protocol.Reply
}

// harness plays the workers and the network between them and a schedule.
type harness struct {
	t require.TestingT
	*Schedule
	held       map[protocol.WorkerID][]protocol.PartFile
	pending    []letter
	delivered  []letter
	epochs     []Epoch
	outcomes   []Outcome
	transcript strings.Builder
}

// worker's name is its id's first letter, so that a2 replaces a.
func worker(id string) Worker { return Worker{Name: id[:1], ID: protocol.WorkerID(id), Capacity: 1} }

// newHarness deals the parts out from the last worker to the first, so that
// ranks differ from the order of joining.
func newHarness(t require.TestingT, parts int, ids ...string) *harness {
	var workers []Worker
	for _, id := range ids {
		workers = append(workers, worker(id))
	}
	deal := func(capacities []int, _ []string) (owners []int32) {
		for part := range parts {
			owners = append(owners, int32(len(capacities)-1-part%len(capacities)))
		}
		return owners
	}
	return &harness{t: t, Schedule: NewSchedule(workers, deal, func() float64 { return 0 }), held: map[protocol.WorkerID][]protocol.PartFile{}}
}

// carryOut has the workers answer the schedule's orders at once; the answers wait in pending.
func (h *harness) carryOut() {
	output := h.Output()
	for _, order := range output.Orders {
		fmt.Fprintf(&h.transcript, "  job %d generation %d: %s to %v\n", order.Request.Job, order.Request.Generation, describe(order.Request), order.To)
		before := len(h.pending)
		for _, id := range order.To {
			if order.Request.Prepare != nil {
				h.held[id] = order.Request.Prepare.Parts
			}
			if order.Request.Release == nil {
				h.pending = append(h.pending, letter{id, toyAnswer(h.held[id], order.Request)})
			}
		}
		if order.Request.Step != nil {
			reduceScatter(h.pending[before:])
		}
	}
	for _, epoch := range output.Epochs {
		fmt.Fprintf(&h.transcript, "  job %d ends epoch %d\n", epoch.Job, epoch.Number)
	}
	for _, outcome := range output.Outcomes {
		fmt.Fprintf(&h.transcript, "  job %d is done\n", outcome.Job)
	}
	h.epochs, h.outcomes = append(h.epochs, output.Epochs...), append(h.outcomes, output.Outcomes...)
}

// reduceScatter leaves each rank its shard of the gradients' sum.
func reduceScatter(ranks []letter) {
	sum := make([]float32, len(ranks[0].reply.Gradient.Values))
	for rank, l := range ranks {
		for i, value := range l.reply.Gradient.Values {
			sum[i] += value
		}
		first, end := protocol.Shard(len(sum), rank, len(ranks))
		l.reply.Gradient.Values = sum[first:end]
	}
}

func describe(request protocol.Request) string {
	switch {
	case request.Prepare != nil:
		var parts []int
		for _, part := range request.Prepare.Parts {
			parts = append(parts, part.Index)
		}
		return fmt.Sprintf("prepare parts %v as rank %d", parts, request.Prepare.Rank)
	case request.Step != nil:
		return fmt.Sprint("step ", request.Step.Number)
	case request.Release != nil:
		return "release"
	case request.Evaluate.All:
		return "predict"
	case request.Evaluate.Want == protocol.Outputs:
		return "calibrate"
	}
	return "validate"
}

func (h *harness) hand(l letter) {
	require.NoError(h.t, h.Receive(worker(string(l.from)), l.reply))
	h.carryOut()
}

func (h *harness) deliver(at int) {
	l := h.pending[at]
	h.pending, h.delivered = slices.Delete(h.pending, at, at+1), append(h.delivered, l)
	h.hand(l)
}

func (h *harness) finish() {
	for h.carryOut(); !h.Done(); {
		require.NotEmpty(h.t, h.pending, "the schedule waits for nothing")
		h.deliver(0)
	}
}
