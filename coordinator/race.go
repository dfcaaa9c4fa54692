package coordinator

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

const (
	// survivors is the share of the trials that each round lets through.
	survivors = 0.4
	// nearTie is a lead in the metric too small to count, so that rounding, and with it k, rarely changes the choice.
	nearTie = 0.001
	// firstTrialJob keeps the ids of trials apart from those of a run's other jobs.
	firstTrialJob = 1 << 20
)

// trial is one entrant of the race, with the run as it would be under its settings.
type trial struct {
	*checkpoint.Trial
	run      *run
	settings config.Values
}

// chooseTeacher runs the race, by successive halving on validation data, and makes the winner's settings the
// run's. The teacher then goes on from the winner's state. Budgets count epochs, so a resumed race ends alike.
func (r *run) chooseTeacher(ctx context.Context) error {
	if len(r.race.Trials) < 2 {
		return nil
	}
	r.enter(runfolder.Race)
	all, err := r.enterTrials()
	if err != nil {
		return err
	}
	alive := slices.Clone(all)
	for round := range r.race.Rounds {
		if err := r.runRound(ctx, round, alive); err != nil {
			return err
		}
		ranked := rank(alive, round)
		if len(ranked) == 0 {
			return fmt.Errorf("every trial's %w", job.ErrDiverged)
		}
		alive = ranked[:int(math.Ceil(survivors*float64(len(ranked))))]
		for _, loser := range ranked[len(alive):] {
			loser.State = nil
		}
	}
	return r.adopt(alive[0], all)
}

// enterTrials returns those that fit the workers' memory, each with its record in the checkpoint.
func (r *run) enterTrials() (trials []trial, err error) {
	fresh := r.learnt.Race == nil
	for index, settings := range r.race.Trials {
		entrant := *r
		if entrant.config, err = r.settle(r.given.Over(settings), r.parts.Graph, r.config.K); err != nil {
			return nil, err
		}
		if entrant.scaling, err = dataset.FitScaling(entrant.config.FeatureNorm, r.parts.ColumnStats); err != nil {
			return nil, err
		}
		teacher := entrant.teacher().spec
		record := runfolder.Trial{Number: index + 1, Settings: entrant.config.Values().In(config.TeacherGroup), Parameters: teacher.Layout().Trainable}
		entrant.config.Tune = len(r.race.Trials)
		if fresh && index > 0 && entrant.excess(entrant.config, entrant.estimate(entrant.config, r.seats)) != "" {
			r.sayf("trial %d would not fit the memory, and is left out", record.Number)
		} else if fresh {
			r.learnt.Race = append(r.learnt.Race, &checkpoint.Trial{Trial: record, Spec: teacher, State: job.Fresh(teacher.Initial(r.config.Seed))})
		}
		at := slices.IndexFunc(r.learnt.Race, func(saved *checkpoint.Trial) bool { return saved.Number == record.Number })
		if at >= 0 && r.learnt.Race[at].Spec == teacher {
			trials = append(trials, trial{r.learnt.Race[at], &entrant, settings})
		}
	}
	if len(trials) != len(r.learnt.Race) {
		return nil, fault.Inputf("%s no longer describes the trials in the checkpoint; undo the change, or start a new run", r.folder.Config())
	}
	return trials, nil
}

// runRound trains the trials up to the round's share of their epochs, and notes how each stands.
func (r *run) runRound(ctx context.Context, round int, alive []trial) error {
	due := slices.DeleteFunc(slices.Clone(alive), func(t trial) bool { return len(t.Standings) > round })
	if len(due) == 0 {
		return nil
	}
	files, err := partFiles(r.parts)
	if err != nil {
		return err
	}
	m, labels := &model{role: runfolder.Race, sideBySide: r.sideBySide(due)}, r.trainingLabels(1)[0]
	for i, t := range due {
		plan := t.run.plan(t.run.teacher(), firstTrialJob+round*config.MostTrials+i, files, labels)
		evaluations := int(math.Ceil(r.race.Rounds[round] * float64(plan.Epochs) / float64(plan.EvalEvery)))
		plan.PauseAt = min(evaluations*plan.EvalEvery, plan.Epochs)
		m.jobs = append(m.jobs, job.New(plan, t.State))
	}
	m.keep = func(index int, line runfolder.Epoch) {
		line.Phase = runfolder.Teacher
		due[index].Lines = append(due[index].Lines, line)
	}
	r.sayf("race, round %d of %d: %d trials", round+1, len(r.race.Rounds), len(due))
	if err := r.drive(ctx, m); err != nil {
		return err
	}
	for _, t := range due {
		best := t.State.BestVerdict
		t.Standings, t.Epochs, t.BestEpoch = append(t.Standings, best), t.State.Epochs, t.State.BestEpoch
		t.ValMetric, t.ValLoss, t.Diverged = best.Metric, best.Loss, t.State.Diverged
	}
	return nil
}

// sideBySide reports whether each worker can take whole trials, which spares them all exchange. The
// workers must be alike, so that it makes no difference which gets which. It notes what they will take.
func (r *run) sideBySide(trials []trial) bool {
	unlike := func(seat Seat) bool { return seat.Remote || seat.capacity != r.seats[0].capacity }
	whole := len(trials) >= len(r.seats) && !slices.ContainsFunc(r.seats, unlike) && r.config.Mode == config.Exact
	seatsOf := func(t trial) (*config.Config, []Seat) {
		c := *t.run.config
		if whole {
			c.K = 1
		}
		return &c, t.run.estimate(&c, r.seats)
	}
	whole = whole && !slices.ContainsFunc(trials, func(t trial) bool { return t.run.excess(seatsOf(t)) != "" })
	for _, t := range trials {
		_, seats := seatsOf(t)
		r.noteEstimates(seats)
	}
	return whole
}

// rank orders the trials that have not diverged by their standing after a round. Near-ties go to the earlier one.
func rank(trials []trial, round int) (ranked []trial) {
	left := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.Diverged && len(t.Standings) == round+1 })
	slices.SortFunc(left, func(a, b trial) int { return a.Number - b.Number })
	for len(left) > 0 {
		best := math.Inf(-1)
		for _, t := range left {
			best = max(best, t.Standings[round].Metric)
		}
		first := slices.IndexFunc(left, func(t trial) bool { return t.Standings[round].Metric >= best-nearTie })
		ranked = append(ranked, left[first])
		left = slices.Delete(left, first, first+1)
	}
	return ranked
}

// adopt makes a trial the teacher. config.yaml changes last: until then, a resumed run finds the race again.
func (r *run) adopt(winner trial, all []trial) error {
	if !winner.Chosen {
		winner.Chosen = true
		r.learnt.Models[runfolder.Teacher] = checkpoint.Model{Spec: winner.Spec, Jobs: []*job.State{winner.State}}
		for _, line := range winner.Lines {
			if err := r.record(line); err != nil {
				return err
			}
		}
		for _, t := range all {
			t.State, t.Lines = nil, nil
		}
		if err := r.save(); err != nil {
			return err
		}
	}
	r.sayf("trial %d wins, with val %s %s: %s", winner.Number, r.metric(), units.Percent(winner.ValMetric), winner.Describe())
	r.given, r.scaling = r.given.Over(winner.settings).With(config.Values{"tune": "1"}), winner.run.scaling
	if err := r.resolve(r.parts.Graph, r.parts.Classes, r.config.K); err != nil {
		return err
	}
	r.noteEstimates(r.estimate(r.config, r.seats))
	return nil
}

// trials returns the record of each, if there was a race.
func (r *run) trials() (records []runfolder.Trial) {
	for _, t := range r.learnt.Race {
		records = append(records, t.Trial)
	}
	return records
}
