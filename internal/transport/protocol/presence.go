package protocol

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"
)

// Heartbeat is the time between two beacons, and between two pulses.
const Heartbeat = 250 * time.Millisecond

// WorkerID names one stay of one worker process in a run: its memory group,
// a dash, and a random name. A group's name begins with its host's.
type WorkerID string

// NewName returns a random word that is safe in subjects and file names.
func NewName() string { return strings.ToLower(rand.Text()[:10]) }

// NewWorkerID returns a fresh id on a host, which is named by its launcher.
func NewWorkerID(host string, sharesMemory bool) WorkerID {
	if !sharesMemory {
		host += "_" + NewName()
	}
	return WorkerID(host + "-" + NewName())
}

// Group is the same for the workers that share memory.
func (id WorkerID) Group() string {
	group, _, _ := strings.Cut(string(id), "-")
	return group
}

// Host is the same for the workers that one command has started.
func (id WorkerID) Host() string {
	host, _, _ := strings.Cut(id.Group(), "_")
	return host
}

// SharesMemory reports whether two workers can exchange rows without the network.
func (id WorkerID) SharesMemory(other WorkerID) bool { return id.Group() == other.Group() }

// Beacon is the coordinator's heartbeat. Beacons, pulses and dismissals travel
// as JSON, so that builds that agree on nothing else can compare versions.
type Beacon struct {
	Version Version
	Run     string
	// HubHost names the coordinator's host if that runs the server. Only then do hosts start their own.
	HubHost string
	Hiring  bool // workers that were not sent to this run by name may join
	Ended   bool
}

// Pulse is a worker's heartbeat. Its first one asks to join.
type Pulse struct {
	Version Version
	ID      WorkerID
	// Launcher and Slot name its place, which a replacement takes over.
	Launcher  string
	Slot      int
	Host      string
	PID       int
	Cores     []int // that it may run on
	Threads   int
	GPU       *GPU  // nil for a worker on the CPU
	Allowance int64 // its bytes of its host's budget; the coordinator works out those of its own workers
	Usage     Usage
	Leaving   bool
}

// GPU is one of a host's cards.
type GPU struct {
	Index int
	Name  string
	Bytes int64
	// Hopper cards multiply with our own kernels, which need no stored activations.
	Hopper bool
}

func (g GPU) String() string { return fmt.Sprintf("GPU %d (%s)", g.Index, g.Name) }

// Dismissal tells a worker that its id is not, or no longer, part of the run.
type Dismissal struct {
	// Retired, unless empty, says why no other worker may take its place.
	Retired string
}

// Subjects names the subjects of the run with this name.
type Subjects string

// AnyRun is the wildcard under which a worker looks for a coordinator.
const AnyRun Subjects = "*"

func (s Subjects) of(kind string, key any) string { return fmt.Sprintf("kerf.%s.%s.%v", s, kind, key) }

// Beacons carries the coordinator's Beacon.
func (s Subjects) Beacons() string { return s.of("beacon", "all") }

// Pulses carries every worker's Pulse.
func (s Subjects) Pulses() string { return s.of("pulse", "all") }

// Wants carries the hashes of part files that a worker misses in the store.
func (s Subjects) Wants() string { return s.of("want", "all") }

// Addresses carries the question where a host's server is.
func (s Subjects) Addresses(host string) string { return s.of("address", host) }

// Dismissals carries a Dismissal to one worker.
func (s Subjects) Dismissals(id WorkerID) string { return s.of("dismissal", id) }

// Requests is the stream of Request to one worker.
func (s Subjects) Requests(id WorkerID) string { return s.of("request", id) }

// Replies is the stream of Reply from one worker.
func (s Subjects) Replies(id WorkerID) string { return s.of("reply", id) }

// Rows is the stream of rows from one rank into an inbox.
func (s Subjects) Rows(inbox, from int) string { return s.of("rows", fmt.Sprint(inbox, "-", from)) }

// Bucket names the run's object store.
func (s Subjects) Bucket() string { return "kerf-" + string(s) }
