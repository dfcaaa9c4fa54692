// Package protocol defines what a coordinator and its workers say to each
// other, and how it is turned into bytes. It knows nothing of the transport.
package protocol

import (
	"errors"
	"syscall"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Ticket names a request, and the reply that answers it.
type Ticket struct {
	Job int
	// Generation rises with every Prepare of a job. No pair of Job and
	// Generation is used twice in one run.
	Generation int
	// Sequence rises with every request of a generation.
	Sequence int
}

// Request is an order to one worker. Exactly one of the four kinds is set.
//
// A Prepare or a Release cancels whatever the worker is doing, unless it is
// of an older generation of the same job. Repeats and requests of any
// generation but the prepared one get no reply, nor does cancelled work.
type Request struct {
	Ticket
	Prepare  *Prepare
	Step     *Step
	Evaluate *Evaluate
	Release  *Release
	// Posted, when its Count is not 0, stands in for the weights of a Step or
	// an Evaluate. The fleet sets it for the workers that share its memory.
	Posted Posted
	// Sharded, when it is not 0, counts the weights, of which the request holds only its rank's Shard.
	// The fleet sets it for a job that reaches beyond its memory.
	Sharded int
}

// Shard returns the bounds of one of several equal stretches of size values.
func Shard(size, index, shards int) (first, end int) {
	return index * size / shards, (index + 1) * size / shards
}

// Posted says where in shared memory some weights lie.
type Posted struct{ Board, Count int }

// Weights returns the field that holds the request's weights, or nil.
func (r *Request) Weights() *[]float32 {
	switch {
	case r.Step != nil:
		return &r.Step.Weights
	case r.Evaluate != nil:
		return &r.Evaluate.Weights
	}
	return nil
}

// Prepare makes a worker drop what it holds and build a job's engine.
type Prepare struct {
	Parts      []PartFile // this worker's own
	Rank       int
	Peers      []WorkerID // the job's workers by rank, this one included
	Assignment Assignment
	// Optimiser, if set, lets the workers begin each request before it arrives.
	Optimiser *Optimiser
	// FirstInbox numbers the exchange inbox of rank 0; the other ranks follow.
	// The fleet sets it, to numbers that nothing else in the run uses.
	FirstInbox int
}

// PartFile tells a worker where to find a part.
type PartFile struct {
	Index int
	Path  string // on the coordinator's host
	Hash  string // the file's SHA-256 in hexadecimal, by which remote workers fetch it
}

// Release makes a worker free a job's memory. It has no reply.
type Release struct{}

// Reply is a worker's answer. Exactly one of the four kinds is set.
type Reply struct {
	Ticket
	Ready       *Ready
	Gradient    *Gradient
	Predictions *Predictions
	Failure     *Failure
	Usage       Usage
}

// Ready answers a Prepare.
type Ready struct{}

// Failure answers a request that could not be done. The worker then holds
// nothing until the next Prepare.
type Failure struct {
	Cause string
	Input bool // the cause is a flag or a file of the user's
	Host  bool // the cause is the worker's own machine, so another worker may succeed
}

// DeviceError marks a failure of a worker's GPU.
type DeviceError struct{ Cause error }

func (e DeviceError) Error() string { return e.Cause.Error() }

// NewFailure describes err for the other side.
func NewFailure(err error) *Failure {
	host := errors.As(err, new(syscall.Errno)) || errors.As(err, new(DeviceError))
	return &Failure{Cause: err.Error(), Input: fault.IsInput(err), Host: host}
}

// Err returns the cause, with the exit status that it had at the worker.
func (f *Failure) Err() error {
	if f.Input {
		return fault.Inputf("%s", f.Cause)
	}
	return errors.New(f.Cause)
}

// Usage is what one worker process has spent since it started.
type Usage struct {
	ComputeSeconds              float64 // in steps and evaluations, waiting left out
	WaitSeconds                 float64 // in steps and evaluations, blocked on its peers
	SentBytes                   int64   // rows to peers and replies to the coordinator
	DirectBytes                 int64   // straight to other hosts
	RelayedBytes                int64   // to other hosts, by way of a server on a third
	ScratchRead, ScratchWritten int64   // bytes of scratch files, in steps
	RSS, PeakRSS                int64   // bytes
	Device, PeakDevice          int64   // bytes of a GPU's memory
}
