package job

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// Worker is a place in a run and the process that fills it.
type Worker struct {
	Name     string
	ID       protocol.WorkerID // empty while nobody fills it
	Capacity int
	OnGPU    bool

	awaited bool // a replacement is on its way
}

// Assign returns, for each part, an index into the workers' capacities and hosts.
type Assign func(capacities []int, hosts []string) []int32

// Schedule seats jobs at workers, and seats them again when workers change.
type Schedule struct {
	world
	assign  Assign
	workers []Worker
	jobs    []*Job // the unfinished ones
	spread  bool
}

// NewSchedule returns a schedule without jobs. The stopwatch gives seconds.
func NewSchedule(workers []Worker, assign Assign, stopwatch func() float64) *Schedule {
	return &Schedule{world: world{stopwatch: stopwatch}, assign: assign, workers: workers}
}

// Spread runs one job, whose parts all the workers share.
func (s *Schedule) Spread(job *Job) { s.start(true, job) }

// Queue runs jobs side by side, each on one worker, and one at a time there.
func (s *Schedule) Queue(jobs []*Job) { s.start(false, jobs...) }

func (s *Schedule) start(spread bool, jobs ...*Job) {
	s.spread, s.jobs = spread, slices.Clone(jobs)
	for _, job := range jobs {
		job.world = &s.world
	}
	s.seatIdle()
}

// Done reports whether every job has given its Outcome.
func (s *Schedule) Done() bool { return len(s.jobs) == 0 }

// Output returns what has come up since it was last called.
func (s *Schedule) Output() Output {
	output := s.output
	s.output = Output{}
	return output
}

// Receive takes a worker's reply. An error ends the run.
func (s *Schedule) Receive(from Worker, reply *protocol.Reply) error {
	at := slices.IndexFunc(s.jobs, func(job *Job) bool { return job.ID == reply.Job })
	if at < 0 {
		return nil
	}
	job := s.jobs[at]
	if err := job.receive(from.ID, reply); errors.Is(err, ErrDiverged) {
		return err
	} else if err != nil {
		return fmt.Errorf("%s: %w", from.Name, err)
	}
	if job.status == finished {
		s.jobs = slices.Delete(s.jobs, at, at+1)
		s.seatIdle()
	}
	return nil
}

// Join adds a worker. It takes the place of its name, if there is one.
func (s *Schedule) Join(worker Worker) {
	if at := slices.IndexFunc(s.workers, func(w Worker) bool { return w.Name == worker.Name }); at >= 0 {
		s.unseat(s.workers[at].ID)
		s.workers[at] = worker
	} else {
		s.workers = append(s.workers, worker)
	}
	if s.spread && !s.Done() && len(s.jobs[0].team) < len(s.jobs[0].Parts) {
		s.jobs[0].suspend() // so that the newcomer gets its share
	}
	s.seatIdle()
}

// Lose removes a worker. When it is being replaced, a spread job waits for the
// replacement, and so keeps its layout and its result to the last bit.
func (s *Schedule) Lose(id protocol.WorkerID, replacing bool) {
	if at := slices.IndexFunc(s.workers, func(w Worker) bool { return w.ID == id }); at >= 0 {
		s.workers[at].ID, s.workers[at].awaited = "", replacing
		s.unseat(id)
		s.seatIdle()
	}
}

func (s *Schedule) busy(id protocol.WorkerID) bool {
	return slices.ContainsFunc(s.jobs, func(job *Job) bool { return job.running() && slices.Contains(job.team, id) })
}

// unseat takes a worker that is gone off its job.
func (s *Schedule) unseat(id protocol.WorkerID) {
	for _, job := range s.jobs {
		if rank := slices.Index(job.team, id); rank >= 0 {
			job.suspend()
			job.team = slices.Concat(job.team[:rank], job.team[rank+1:])
		}
	}
}

// seatIdle gives workers to the jobs that have none, as far as they reach.
func (s *Schedule) seatIdle() {
	free := slices.DeleteFunc(slices.Clone(s.workers), func(w Worker) bool { return w.ID == "" || s.busy(w.ID) })
	awaiting := slices.ContainsFunc(s.workers, func(w Worker) bool { return w.awaited })
	for _, job := range s.jobs {
		switch {
		case len(free) == 0 || s.spread && awaiting:
			return
		case job.running():
		case s.spread:
			s.seat(job, s.holders(free))
		default:
			s.seat(job, slices.Repeat([]protocol.WorkerID{free[0].ID}, len(job.Parts)))
			free = free[1:]
		}
	}
}

// seat lets GPUs run ahead of the coordinator; a CPU has little to gain, and may share its cores with it.
// They must be of one host, whose arithmetic is the same for all.
func (s *Schedule) seat(job *Job, holders []protocol.WorkerID) {
	waits := func(w Worker) bool {
		return slices.Contains(holders, w.ID) && (!w.OnGPU || w.ID.Host() != holders[0].Host())
	}
	job.seat(holders, !slices.ContainsFunc(s.workers, waits))
}

func (s *Schedule) holders(workers []Worker) []protocol.WorkerID {
	capacities, hosts := make([]int, len(workers)), make([]string, len(workers))
	for i, worker := range workers {
		capacities[i], hosts[i] = worker.Capacity, worker.ID.Host()
	}
	var holders []protocol.WorkerID
	for _, at := range s.assign(capacities, hosts) {
		holders = append(holders, workers[at].ID)
	}
	return holders
}
