package coordinator

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/units"
)

// ownMemory returns what the coordinator holds while the workers train, besides the binary.
func (r *run) ownMemory(c *config.Config) int64 {
	jobs, models := max(len(r.race.Trials), 1), r.footprintJobs(c)
	if c.Mode == config.Isolated {
		jobs = c.K
	}
	answering := len(models)
	if c.Baselines {
		answering++
	}
	total := capacity.Coordinator(models[0], jobs, answering) + idBytes(r.nodes.IDs)
	if r.ranker != nil {
		total += r.ranker.Bytes(c.EmbeddingSize)
	}
	return total
}

func idBytes(ids []string) (bytes int64) {
	const header = 24 // with the rounding of the text's allocation
	for _, id := range ids {
		bytes += header + int64(len(id))
	}
	return bytes
}

// allow divides what the coordinator leaves of the budget among the local seats, by their shares of the work.
func (r *run) allow(c *config.Config, seats []Seat) {
	left, total := r.placement.Memory-launch.BinaryBytes-r.ownMemory(c), 0
	for _, seat := range seats {
		if !seat.Remote {
			total += seat.capacity
		}
	}
	for i, seat := range seats {
		if !seat.Remote {
			seats[i].allowance = int64(float64(left) * float64(seat.capacity) / float64(total))
		}
	}
}

func (s Seat) site() capacity.Site {
	return capacity.Site{Threads: s.capacity, GPU: s.GPU, Allowance: s.allowance}
}

func (s Seat) overdrawn() bool { return s.Host.Need > s.allowance }

func (s Seat) usesDisk() bool { return s.Host.Disk > 0 }

// onDisk returns what the scratch files of the local seats take.
func onDisk(seats []Seat) (bytes int64) {
	for _, seat := range seats {
		if !seat.Remote {
			bytes += seat.Host.Disk
		}
	}
	return bytes
}

// choosesWorkers reports whether their number is left to the plan. Other hosts are told where to join before there is one.
func (r *run) choosesWorkers() bool {
	asked, err := r.given.Config()
	return err == nil && asked.Workers == config.AutoWorkers && !r.invitesHosts()
}

func (r *run) invitesHosts() bool { return r.config.RemoteWorkers > 0 || r.config.Listen != "" }

// chooseWorkers halves the local workers until they hold everything in memory, since fewer have less halo.
// If no number does, it takes the fewest that fit with files. It reports whether the placement has changed.
func (r *run) chooseWorkers() (changed bool, _ error) {
	if !r.choosesWorkers() {
		return false, nil
	}
	if len(r.placement.GPUs) > 0 {
		return r.keepToOneCard()
	}
	entrants, err := r.budgeted(r.expectedSeats())
	if err != nil {
		return false, err
	}
	heaviest := r
	if len(entrants) > 0 {
		heaviest = entrants[0]
	}
	usual, chosen := r.placement, r.placement
	for workers := len(usual.Cores); workers > 0; workers /= 2 {
		r.placement = usual.With(workers)
		seats := heaviest.estimate(heaviest.config, r.expectedSeats())
		if workers < len(usual.Cores) && slices.ContainsFunc(seats, func(s Seat) bool { return s.tooLarge(r.config) }) {
			break
		}
		chosen = r.placement
		if !slices.ContainsFunc(seats, func(s Seat) bool { return s.overdrawn() || s.usesDisk() }) {
			break
		}
	}
	r.placement = chosen
	if len(chosen.Cores) == len(usual.Cores) {
		return false, nil
	}
	return true, r.resolve(r.parts.Graph, r.parts.Classes, r.config.K)
}

// tooLarge reports whether a seat passes a limit that holds for each worker.
func (s Seat) tooLarge(c *config.Config) bool {
	return s.Share.Edges+s.Share.Nodes > capacity.MostEdges || c.MemoryLimit > 0 && s.Host.Peak() > c.MemoryLimit
}

// describeBudget names what bounds the memory on this host.
func (r *run) describeBudget(c *config.Config) string {
	if c.MemoryBudget == r.placement.Memory {
		return "--memory-budget is " + units.Bytes(c.MemoryBudget)
	}
	return "this machine or its cgroup allows " + units.Bytes(r.placement.Memory)
}

// overdraft says which budget estimated seats would pass, or returns "".
func (r *run) overdraft(c *config.Config, seats []Seat) string {
	for _, seat := range seats {
		even := ""
		if seat.usesDisk() {
			even = " even with its large arrays on disk"
		}
		switch {
		case seat.overdrawn() && seat.Remote:
			return fmt.Sprintf("%s would need about %s%s, and its share of the memory or the --memory-budget of %s is %s",
				seat.Name, units.EnoughBytes(seat.Host.Need), even, seat.Machine, units.Bytes(seat.allowance))
		case seat.overdrawn():
			return fmt.Sprintf("the run would need about %s%s, and %s", units.EnoughBytes(r.leastBudget(c, seats)), even, r.describeBudget(c))
		}
	}
	need := onDisk(seats)
	if need == 0 {
		return ""
	}
	// A disk that is nearly large enough gets its chance: if it fills up, the run stops at a checkpoint.
	if folder, free, err := scratch.Room(); err != nil {
		return fmt.Sprintf("%s, and %v", r.describeBudget(c), err)
	} else if free < need/4*3 {
		return fmt.Sprintf("%s, so the run would need about %s of disk in %s, which has %s free (TMPDIR names another folder)",
			r.describeBudget(c), units.Bytes(need), folder, units.Bytes(free))
	}
	return ""
}

// leastBudget returns the budget under which each local seat's allowance would cover its need.
func (r *run) leastBudget(c *config.Config, seats []Seat) int64 {
	var most float64 // for each unit of capacity
	var total int
	for _, seat := range seats {
		if !seat.Remote {
			most, total = max(most, float64(seat.Host.Need)/float64(seat.capacity)), total+seat.capacity
		}
	}
	return launch.BinaryBytes + r.ownMemory(c) + int64(most*float64(total))
}

// announcePlan says how the budget is met, if one was given or anything goes to disk.
func (r *run) announcePlan(seats []Seat) {
	local := slices.DeleteFunc(slices.Clone(seats), func(s Seat) bool { return s.Remote })
	if r.config.MemoryBudget > 0 && len(local) > 0 || onDisk(local) > 0 {
		r.sayf("%s: %s", r.describeBudget(r.config), DescribeSeats(local))
	}
	for _, seat := range seats {
		if seat.Remote && seat.usesDisk() {
			r.sayf("%s on %s: %s", seat.Name, seat.Machine, describeFiles(seat.Host.Memory.Least, seat.Host.Disk))
		}
	}
}

// DescribeSeats says what the local ones among some seats keep where.
func DescribeSeats(seats []Seat) string {
	var workers int
	var least int64
	for _, seat := range seats {
		if !seat.Remote {
			workers, least = workers+1, max(least, seat.Host.Memory.Least)
		}
	}
	who := english.Plural(workers, "worker", "")
	if onDisk(seats) == 0 {
		return who + ", with everything in memory and nothing on disk"
	}
	folder, _ := scratch.Folder() // overdraft reports its error
	return fmt.Sprintf("%s; %s in %s", who, describeFiles(least, onDisk(seats)), folder)
}

func describeFiles(least, disk int64) string {
	return fmt.Sprintf("features, edges and activations of %s or more go to scratch files, which need about %s of disk",
		units.Bytes(least), units.Bytes(disk))
}

// planMemory tells each worker that some orders prepare how to meet its budget.
func (r *run) planMemory(orders []job.Order) {
	teams := map[protocol.WorkerID][]*protocol.Memory{} // by a job's first worker
	for _, order := range orders {
		if prepare := order.Request.Prepare; prepare != nil {
			prepare.Assignment.Memory = r.memoryFor(prepare)
			teams[prepare.Peers[0]] = append(teams[prepare.Peers[0]], &prepare.Assignment.Memory)
		}
	}
	for _, team := range teams {
		tight, turns := false, 1
		for _, memory := range team {
			tight, turns = tight || memory.Least > 0, max(turns, memory.Turns)
		}
		for _, memory := range team {
			memory.Tight, memory.Turns = tight, turns
		}
	}
}

// memoryFor goes by the parts that a worker gets, which may be those of a lost one too.
func (r *run) memoryFor(prepare *protocol.Prepare) protocol.Memory {
	members := r.fleet.Members()
	at := slices.IndexFunc(members, func(m fleet.Member) bool { return m.ID == prepare.Peers[prepare.Rank] })
	if at < 0 { // it is lost, and will be sent nothing
		return protocol.Memory{}
	}
	seat := seatOf(members[at])
	if !seat.Remote {
		seat = r.seats[slices.IndexFunc(r.seats, func(s Seat) bool { return s.Name == seat.Name })]
	}
	a := prepare.Assignment
	share := capacity.OfPart(r.parts.Parts[prepare.Parts[0].Index])
	if len(a.Owners) == len(r.parts.Parts) {
		share = capacity.Shares(r.parts.Parts, a.Owners, len(prepare.Peers))[prepare.Rank]
	}
	if a.DropCut {
		share = share.Alone()
	}
	return capacity.Fit(r.footprintJob(r.config, a), share, seat.site()).Memory
}

// holdToEstimate has the collector keep the coordinator within its share of a budget that is tight, until release.
func (r *run) holdToEstimate() (release func()) {
	earlier := debug.SetMemoryLimit(-1)
	if r.config.MemoryBudget > 0 || onDisk(r.seats) > 0 {
		spare := max(r.placement.Memory-r.leastBudget(r.config, r.seats), 0)
		debug.SetMemoryLimit(min(r.ownMemory(r.config)+spare/2, earlier))
	}
	return func() { debug.SetMemoryLimit(earlier) }
}
