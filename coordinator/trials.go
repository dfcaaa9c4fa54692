package coordinator

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// trial is one entrant of the race, with the run as it would be under its settings.
type trial struct {
	*checkpoint.Trial
	run *run
}

// newTrial returns one that has not begun.
func (r *run) newTrial(number int, asked config.Values) (_ trial, err error) {
	entrant := *r
	if entrant.config, err = r.configFor(r.given.Over(asked), r.parts.Graph, r.config.K); err != nil {
		return trial{}, err
	}
	if entrant.scaling, err = entrant.fitScaling(); err != nil {
		return trial{}, err
	}
	spec := entrant.teacher().spec
	record := runfolder.Trial{Number: number, Settings: entrant.config.Values().In(config.TeacherGroup), Parameters: spec.Layout().Trainable}
	return trial{&checkpoint.Trial{Trial: record, Asked: asked, Spec: spec}, &entrant}, nil
}

// newTrials returns one for each entry of the race.
func (r *run) newTrials() (trials []trial, _ error) {
	for index, asked := range r.race.Trials {
		t, err := r.newTrial(index+1, asked)
		if err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// estimate returns what the workers would take for the trial, if they share it or each hold the whole graph, and whether that fits.
func (t trial) estimate(whole bool) (seats []Seat, fits bool) {
	c := *t.run.config
	c.MemoryLimit = max(c.MemoryLimit, 0) // to train regardless of the estimate is no reason to take more
	if whole {
		c.K = 1
	}
	seats = t.run.estimate(&c, t.run.seats)
	return seats, t.run.excess(&c, seats) == ""
}

// budgeted returns the run as it would be for each trial, the one that needs most first. A budget that was given
// must not change the winner, so it has to hold them all. Without one, or without a race, there are none.
func (r *run) budgeted(seats []Seat) (entrants []*run, _ error) {
	if r.config.MemoryBudget == 0 || len(r.race.Trials) < 2 {
		return nil, nil
	}
	trials, err := r.newTrials()
	if err != nil {
		return nil, err
	}
	needs := map[*run]int64{}
	for _, t := range trials {
		entrants = append(entrants, t.run)
		needs[t.run] = t.run.leastBudget(t.run.config, t.run.estimate(t.run.config, seats))
	}
	slices.SortStableFunc(entrants, func(a, b *run) int { return cmp.Compare(needs[b], needs[a]) })
	return entrants, nil
}

// checkRaceBudget refuses a race of which a trial would pass the budget that was given.
func (r *run) checkRaceBudget(seats []Seat) error {
	entrants, err := r.budgeted(seats)
	for _, entrant := range entrants {
		if overdraft := entrant.overdraft(entrant.config, entrant.estimate(entrant.config, seats)); overdraft != "" {
			return fault.Inputf("for the largest model of the race, by the memory estimate, %s; allow more, or pass --tune 1", overdraft)
		}
	}
	return err
}

// planTrials returns the recipe's own trial, which the run's own check covers, and the others that fit the memory.
func (r *run) planTrials() (trials []trial, _ error) {
	all, err := r.newTrials()
	if err != nil {
		return nil, err
	}
	for index, t := range all {
		if _, fits := t.estimate(false); fits || index == 0 {
			trials = append(trials, t)
		} else {
			r.sayf("trial %d would not fit the memory, and is left out", t.Number)
		}
	}
	return trials, nil
}

// enterTrials returns the trials that run, each with its record in the checkpoint.
func (r *run) enterTrials() (trials []trial, err error) {
	if r.learnt.Race == nil {
		trials, err = r.planTrials()
		r.learnt.Rounds = r.race.Rounds
		for _, t := range trials {
			t.State = job.Fresh(r.initialWeights(t.Spec))
			r.learnt.Race = append(r.learnt.Race, t.Trial)
		}
		return trials, err
	}
	for _, saved := range r.learnt.Race {
		t, err := r.newTrial(saved.Number, saved.Asked)
		if err != nil {
			return nil, err
		}
		if !t.Spec.Equal(saved.Spec) {
			return nil, fault.Inputf("%s no longer describes the trials in the checkpoint; undo the change, or start a new run", r.folder.Config())
		}
		t.Trial = saved
		seats, _ := t.estimate(false)
		if t.State != nil { // the workers may be others by now
			if err := t.run.checkMemory(seats); err != nil {
				return nil, err
			}
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// wellShared is the nodes for each worker from which their exchange costs little beside their work.
const wellShared = 25_000

// seatTrials reports whether each worker can take whole trials, which spares them all exchange, and returns the most
// that each then takes. The workers must be alike, so that it makes no difference which gets which trial.
func (r *run) seatTrials(trials []trial) (sideBySide bool, largest []Seat) {
	first := r.seats[0]
	unlike := func(seat Seat) bool {
		return seat.Remote || seat.capacity != first.capacity || seat.GPU != nil && first.GPU != nil && seat.GPU.Name != first.GPU.Name
	}
	tooLarge := func(t trial) bool {
		seats, fits := t.estimate(true)
		return !fits || onDisk(seats) > 0
	}
	enough := min(len(r.seats), len(r.parts.Parts))
	if first.GPU == nil && r.parts.Graph.Nodes >= wellShared*len(r.seats) {
		enough *= 3 // with fewer each, most would wait for the one with the dearest trial
	}
	sideBySide = len(trials) >= enough && r.config.Mode == config.Exact &&
		!slices.ContainsFunc(r.seats, unlike) && !slices.ContainsFunc(trials, tooLarge)
	largest = slices.Clone(r.seats)
	for _, t := range trials {
		seats, _ := t.estimate(sideBySide)
		for i, seat := range seats {
			largest[i].Share, largest[i].Host = seat.Share, largest[i].Host.Max(seat.Host)
		}
	}
	return sideBySide, largest
}
