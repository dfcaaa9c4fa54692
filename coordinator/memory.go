package coordinator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/units"
)

// GPU is a card: its Index on its host, its Name and its Bytes.
type GPU = protocol.GPU

// Seat is a worker's place in a run, and the memory that it is expected to take.
type Seat struct {
	Name      string
	Remote    bool
	Machine   string // the name of a remote worker's host
	GPU       *GPU
	capacity  int
	allowance int64  // its bytes of its host's budget
	launcher  string // the same for the workers of one host

	Share capacity.Share
	Host  capacity.Estimate
}

// estimate fills in the seats for some settings. If they ask for another k than
// the parts have, it guesses the parts.
func (r *run) estimate(c *config.Config, seats []Seat) []Seat {
	shares, jobs := r.shares(c, seats), r.footprintJobs(c)
	filled := slices.Clone(seats)
	r.allow(c, filled)
	for i, seat := range filled {
		share := shares[i]
		if c.Mode != config.Exact {
			share = share.Alone()
		}
		seat.Share, seat.Host = share, capacity.Estimate{}
		for _, job := range jobs {
			seat.Host = seat.Host.Max(capacity.Fit(job, share, seat.site()))
		}
		filled[i] = seat
	}
	return filled
}

func (r *run) shares(c *config.Config, seats []Seat) []capacity.Share {
	parts, capacities, hosts := r.parts.Parts, make([]int, len(seats)), make([]string, len(seats))
	for i, seat := range seats {
		capacities[i], hosts[i] = seat.capacity, seat.launcher
	}
	var each capacity.Share
	switch isolated := c.Mode == config.Isolated; {
	case c.K != len(parts):
		each = capacity.Guess(&r.parts.Manifest, c.K)
	case !isolated:
		return capacity.Shares(parts, r.assignParts(capacities, hosts), len(seats))
	default: // a worker may be given any part, one at a time
		for _, part := range parts {
			if float64(part.Nodes) > each.Nodes {
				each = capacity.OfPart(part)
			}
		}
	}
	return slices.Repeat([]capacity.Share{each}, len(seats))
}

// footprintJob returns an assignment as the estimate needs it.
func (r *run) footprintJob(c *config.Config, a protocol.Assignment) capacity.Job {
	graph := r.parts.Graph
	job := capacity.Job{Assignment: a, Graph: graph, Hosts: r.invitesHosts() && c.Mode == config.Exact}
	switch {
	case graph.Schema.Typed() && graph.Timed():
		job.Unseen = 1 - float64(graph.TrainingPeriod.Nodes)/float64(graph.Nodes)
	case r.parts.Staged:
		job.Unseen = float64(graph.ValidationNodes+graph.TestNodes) / float64(graph.Nodes)
	case c.Inductive:
		job.Unseen = float64(graph.TestNodes) / float64(graph.Nodes)
	}
	if c.Mode == config.Isolated { // a batch is then of one part
		job.BatchSize *= c.K
	}
	return job
}

// footprintJobs returns the teacher and, if there is one, the student.
func (r *run) footprintJobs(c *config.Config) []capacity.Job {
	teacher := r.footprintJob(c, assignment(c, c.TeacherSpec(r.parts.Graph), c.Teacher))
	teacher.Scaling, teacher.Trained = r.scaling, r.source != nil
	if c.StudentKind == config.NoStudent {
		return []capacity.Job{teacher}
	}
	student := teacher
	student.Model, student.Dropout, student.Trained = c.StudentSpec(teacher.Model), c.Student.Dropout, false
	student.Distillation = &protocol.Distillation{Teacher: teacher.Model}
	return []capacity.Job{teacher, student}
}

// onMachine returns what the coordinator and the local workers take together.
func (r *run) onMachine(c *config.Config, seats []Seat) int64 {
	total := launch.BinaryBytes + r.ownMemory(c)
	for _, seat := range seats {
		if !seat.Remote {
			total += seat.Host.Peak() - seat.Host.Shared
		}
	}
	return total
}

// onCardOf returns the seats that share a seat's GPU, and what they take of it together.
func onCardOf(seat Seat, seats []Seat) (names []string, bytes int64) {
	for _, other := range seats {
		if seat.GPU != nil && other.GPU != nil && other.Machine == seat.Machine && other.GPU.Index == seat.GPU.Index {
			names, bytes = append(names, other.Name), bytes+other.Host.Device
		}
	}
	return names, bytes
}

// excess says which limit estimated seats would pass, or returns "".
func (r *run) excess(c *config.Config, seats []Seat) string {
	if c.MemoryLimit == config.NoMemoryLimit {
		return ""
	}
	largest := seats[0]
	for _, seat := range seats {
		if names, need := onCardOf(seat, seats); seat.GPU != nil && need > seat.GPU.Bytes {
			return fmt.Sprintf("%s would need about %s on %v, which has %s",
				strings.Join(names, " and "), units.Bytes(need), seat.GPU, units.Bytes(seat.GPU.Bytes))
		}
		if seat.Host.Peak() > largest.Host.Peak() {
			largest = seat
		}
	}
	if need := largest.Host.Peak(); c.MemoryLimit > 0 && need > c.MemoryLimit {
		return fmt.Sprintf("%s would need about %s, and --memory-limit is %s", largest.Name, units.Bytes(need), units.Bytes(c.MemoryLimit))
	}
	return r.overdraft(c, seats)
}

// checkMemory refuses estimated seats that do not fit, and names settings that would.
func (r *run) checkMemory(seats []Seat) error {
	excess := r.excess(r.config, seats)
	if excess == "" {
		return nil
	}
	advice := "No narrower model, sampling or finer cut would fit; allow more memory."
	if ways := r.waysToFit(seats); len(ways) > 0 {
		advice = "Each of these would fit:\n  " + strings.Join(ways, "\n  ")
	}
	return fault.Inputf("by the memory estimate, %s. %s\nTo train regardless, pass --memory-limit none", excess, advice)
}

// noteEstimates raises the estimate in each seat's record to the one given.
func (r *run) noteEstimates(seats []Seat) {
	for _, seat := range seats {
		if r.roster[seat.Name] == nil {
			r.roster[seat.Name] = &runfolder.Worker{Name: seat.Name, Parts: []int{}}
		}
		worker, onDevice := r.roster[seat.Name], mebibytes(seat.Host.Device)
		worker.EstimatedMiB = max(worker.EstimatedMiB, mebibytes(seat.Host.Peak()))
		if onDevice > worker.EstimatedDeviceMiB {
			worker.EstimatedDeviceMiB = onDevice
			r.sayf("%s will take about %.1f of the %d MiB on %v", seat.Name, onDevice, seat.GPU.Bytes>>20, seat.GPU)
		}
	}
}
