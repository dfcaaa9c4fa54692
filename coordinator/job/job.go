package job

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// ErrDiverged is wrapped by the error of a job whose loss is no longer a number.
var ErrDiverged = errors.New("training diverged")

// status says which request a job waits for.
type status int

const (
	idle status = iota // it has no workers
	preparing
	stepping
	validating
	calibrating
	predicting
	finished
)

// Job is one model in training.
type Job struct {
	Plan
	State *State

	status  status
	ticket  protocol.Ticket
	team    []protocol.WorkerID // by rank
	replies []*protocol.Reply   // to the open request, by rank
	sum     []float32           // room to join a gradient that arrives in shards
	askedAt float64
	outcome Outcome

	*world
}

// world is what the jobs of a schedule share.
type world struct {
	output Output
	// stopwatch only stamps durations: no decision depends on it.
	stopwatch func() float64
}

// New returns a job that goes on from state.
func New(plan Plan, state *State) *Job {
	return &Job{Plan: plan, State: state, ticket: protocol.Ticket{Job: plan.ID}, outcome: Outcome{Job: plan.ID}}
}

// seat starts a new generation in which holders[i] has the job's i-th part.
// Ranks follow each worker's lowest part, so that sums are taken in an order
// that does not depend on who joined first.
func (j *Job) seat(holders []protocol.WorkerID, runsAhead bool) {
	var team []protocol.WorkerID
	var parts [][]protocol.PartFile
	assignment := j.Assignment
	assignment.Owners = make([]int32, len(holders))
	for i, holder := range holders {
		rank := slices.Index(team, holder)
		if rank < 0 {
			rank, team, parts = len(team), append(team, holder), append(parts, nil)
		}
		assignment.Owners[i] = int32(rank)
		parts[rank] = append(parts[rank], j.Parts[i])
	}
	j.release(slices.DeleteFunc(slices.Clone(j.team), func(id protocol.WorkerID) bool { return slices.Contains(team, id) }))
	j.team = team
	j.ticket.Generation++
	j.ticket.Sequence = 0
	j.await(preparing)
	var copied *protocol.Optimiser
	if runsAhead && !j.State.Stopped {
		copied = &protocol.Optimiser{Adam: j.State.Adam, LearningRate: j.LearningRate, WeightDecay: j.WeightDecay}
	}
	for rank, id := range team {
		j.send(protocol.Request{Prepare: &protocol.Prepare{Parts: parts[rank], Rank: rank, Peers: team, Assignment: assignment, Optimiser: copied}}, id)
	}
}

// release frees the memory that workers hold for the job.
func (j *Job) release(workers []protocol.WorkerID) {
	if len(workers) > 0 {
		j.ticket.Sequence++
		j.send(protocol.Request{Release: &protocol.Release{}}, workers...)
	}
}

// suspend gives up on the open request. The state is as it was before it.
func (j *Job) suspend() { j.status, j.replies = idle, nil }

func (j *Job) running() bool { return j.status != idle && j.status != finished }

func (j *Job) await(next status) {
	j.status = next
	j.ticket.Sequence++
	j.replies = make([]*protocol.Reply, len(j.team))
	j.askedAt = j.stopwatch()
}

func (j *Job) send(request protocol.Request, to ...protocol.WorkerID) {
	request.Ticket = j.ticket
	j.output.Orders = append(j.output.Orders, Order{request, to})
}

func (j *Job) ask(next status, request protocol.Request) {
	j.await(next)
	j.send(request, j.team...)
}

// askNext sends the request that the state calls for.
func (j *Job) askNext() {
	state := j.State
	switch {
	case state.Open != nil:
		j.ask(validating, protocol.Request{Evaluate: &protocol.Evaluate{Weights: state.Weights, Want: protocol.Scores}})
	case j.PauseAt > 0 && (state.Stopped || state.Epochs >= j.PauseAt):
		j.finish()
	case !state.Stopped:
		step := protocol.Step{Number: state.Adam.Steps + 1, Weights: state.Weights, Validated: j.validated(state.Epochs + 1)}
		j.ask(stepping, protocol.Request{Step: &step})
	case j.Calibrates && j.outcome.Validation == nil:
		j.ask(calibrating, protocol.Request{Evaluate: &protocol.Evaluate{Weights: state.Best, Want: protocol.Outputs}})
	default:
		j.outcome.Calibration = j.Evaluator.Fit(j.outcome.Validation)
		request := protocol.Evaluate{Weights: state.Best, All: true, Want: protocol.Answers, Calibration: j.outcome.Calibration}
		j.ask(predicting, protocol.Request{Evaluate: &request})
	}
}

// receive takes a reply. All but each rank's first to the open request are ignored.
func (j *Job) receive(from protocol.WorkerID, reply *protocol.Reply) error {
	rank := slices.Index(j.team, from)
	if !j.running() || reply.Ticket != j.ticket || rank < 0 || j.replies[rank] != nil {
		return nil
	}
	if reply.Failure != nil {
		return reply.Failure.Err()
	}
	if !j.fits(rank, reply) {
		return fmt.Errorf("its reply to request %+v has the wrong shape", j.ticket)
	}
	j.replies[rank] = reply
	if slices.Contains(j.replies, nil) {
		return nil
	}
	if err := j.conclude(); j.PauseAt > 0 && errors.Is(err, ErrDiverged) {
		*j.State = State{Epochs: j.State.Epochs, Stopped: true, Diverged: true}
	} else if err != nil {
		return err
	}
	if j.status != finished {
		j.askNext()
	}
	return nil
}

// fits checks everything about a reply that later indexing relies on.
func (j *Job) fits(rank int, reply *protocol.Reply) bool {
	switch j.status {
	case preparing:
		return reply.Ready != nil
	case stepping:
		g := reply.Gradient
		first, end := protocol.Shard(j.Trainable, rank, len(j.team))
		return g != nil && len(g.Values) == end-first && (rank > 0 || len(g.Statistics) == len(j.State.Weights)-j.Trainable)
	}
	p := reply.Predictions
	if p == nil || j.status == calibrating && len(p.Values) != len(p.Nodes)*j.Assignment.Model.Classes {
		return false
	}
	return len(p.Values) >= len(p.Nodes) &&
		!slices.ContainsFunc(p.Nodes, func(node int32) bool { return node < 0 || int(node) >= j.Nodes })
}

// conclude acts on a request that every rank has answered.
func (j *Job) conclude() error {
	switch j.status {
	case stepping:
		return j.step()
	case validating:
		return j.validate()
	case calibrating:
		j.outcome.Validation = j.predictions()
	case predicting:
		j.outcome.All, j.outcome.Seconds = j.predictions(), j.stopwatch()-j.askedAt
		j.output.Outcomes = append(j.output.Outcomes, j.outcome)
		j.finish()
	}
	return nil
}

func (j *Job) finish() {
	j.release(j.team)
	j.status, j.replies, j.sum, j.outcome = finished, nil, nil, Outcome{}
}

func (j *Job) predictions() []task.Partial {
	all := make([]task.Partial, len(j.replies))
	for rank, reply := range j.replies {
		all[rank] = *reply.Predictions
	}
	return all
}

func (j *Job) step() error {
	state := j.State
	epoch, tally := Epoch{Job: j.ID, Number: state.Epochs + 1}, state.Begun
	for _, reply := range j.replies {
		tally.Loss += reply.Gradient.Loss
	}
	if err := checkFinite("loss", tally.Loss, epoch.Number); err != nil {
		return err
	}
	state.Adam.Step(state.Weights, j.gradient(), j.replies[0].Gradient.Statistics, j.LearningRate, j.WeightDecay)
	tally.Batches++
	tally.Seconds += j.stopwatch() - j.askedAt
	if j.replies[0].Gradient.MidEpoch {
		state.Begun, j.output.MidEpoch = tally, true
		return nil
	}

	state.Begun, epoch.Loss, epoch.Seconds = Tally{}, tally.Loss/float64(tally.Batches), tally.Seconds
	if j.validated(epoch.Number) {
		state.Open = &epoch
	} else {
		j.end(epoch)
	}
	return nil
}

// validated reports whether an epoch ends with an evaluation.
func (j *Job) validated(epoch int) bool {
	return j.Validates && (epoch%j.EvalEvery == 0 || epoch >= j.Epochs)
}

// gradient joins the workers' shards of it.
func (j *Job) gradient() []float32 {
	if len(j.replies) == 1 {
		return j.replies[0].Gradient.Values
	}
	j.sum = j.sum[:0]
	for _, reply := range j.replies {
		j.sum = append(j.sum, reply.Gradient.Values...)
	}
	return j.sum
}

func (j *Job) validate() error {
	state, epoch := j.State, *j.State.Open
	metrics := j.Evaluator.Score(j.predictions())
	if err := checkFinite("validation loss", metrics.Loss, epoch.Number); err != nil {
		return err
	}
	if state.BestEpoch < max(j.BurnIn, 1) || beats(metrics, state.BestVerdict) {
		state.Best = append(state.Best[:0], state.Weights...)
		state.BestEpoch, state.BestVerdict = epoch.Number, metrics
	}
	epoch.Metrics, state.Open = &metrics, nil
	j.end(epoch)
	return nil
}

// end closes an epoch, and training with it when it is the last.
func (j *Job) end(epoch Epoch) {
	state := j.State
	state.Epochs = epoch.Number
	j.output.Epochs = append(j.output.Epochs, epoch)
	stale := epoch.Metrics != nil && j.Patience > 0 && epoch.Number-state.BestEpoch >= j.Patience
	if epoch.Number < j.Epochs && !stale {
		return
	}
	if !j.Validates {
		state.Best, state.BestEpoch = state.Weights, epoch.Number
	}
	state.Stopped, state.Weights, state.Adam = true, nil, Adam{}
}

func checkFinite(name string, value float64, epoch int) error {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf("%w: the %s of epoch %d is %v", ErrDiverged, name, epoch, value)
	}
	return nil
}
