package fleet

import (
	"time"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// Options says which workers a run has and how they reach it. The secret
// comes from KERF_TOKEN, and is generated when that is unset.
type Options struct {
	launch.Placement // of the local workers
	// RemoteWorkers is the number of other hosts' workers that Await waits for.
	RemoteWorkers int
	// Listen is the embedded server's host:port. The default is loopback with
	// a random port.
	Listen string
	// Advertise is the host, or host:port, in the join line. The default follows from Listen.
	Advertise string
	// URL names an outside server, or several of a cluster with commas between.
	URL string
	// JoinTimeout bounds the wait for workers. The default is a minute.
	JoinTimeout time.Duration
	// Silence is how long a worker may miss heartbeats. The default is 4 s.
	Silence time.Duration
	// StoreDir is the embedded server's folder for parts on their way to other
	// hosts. Start and Close remove it. The default is a temporary one.
	StoreDir string
	// LogDir gets a log file per local worker. Empty keeps none.
	LogDir string
	Log    *zap.Logger // nil logs nothing
}

// Member is a worker that belongs to the run.
type Member struct {
	ID protocol.WorkerID
	// Name, such as worker-0, is its place in the run. A replacement has a new
	// ID but the same Name, and the same position in Members.
	Name      string
	Remote    bool
	Host      string
	PID       int
	Cores     []int
	GPU       *protocol.GPU // nil for a worker on the CPU
	Capacity  int           // its share of the work, relative to the others'
	Allowance int64         // the bytes that a remote worker may take
	// Usage is the latest that it reported, with that of the workers it replaces.
	Usage protocol.Usage
}

// Kind tells events apart.
type Kind int

// The kinds of Event.
const (
	Replied Kind = iota + 1
	Joined
	Lost   // the worker is gone for good, and sends no more replies
	Failed // the run cannot go on
)

// Event is something that happened in the fleet.
type Event struct {
	Kind   Kind
	Member Member          // not for Failed
	Reply  *protocol.Reply // for Replied
	Cause  error           // for Lost and Failed
	// Replacing, for Lost, promises a Joined with the same Name, or a Failed.
	Replacing bool

	buffer []byte
	spare  chan<- []byte
}

// Recycle lets a later reply overwrite the slices of this one. Calling it is
// optional, and saves an allocation the size of the model per step and worker.
func (e Event) Recycle() {
	select {
	case e.spare <- e.buffer:
	default:
	}
}
