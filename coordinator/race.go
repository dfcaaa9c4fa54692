package coordinator

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

const (
	// survivors is the share of the trials that each round lets through.
	survivors = 0.5
	// nearTie is a lead in the metric too small to count, so that rounding, and with it k, rarely changes the choice.
	nearTie = 0.001
	// firstTrialJob keeps the ids of trials apart from those of a run's other jobs.
	firstTrialJob = 1 << 20
)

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
	for round := range r.learnt.Rounds {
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
	sideBySide, seats := r.seatTrials(due)
	r.noteEstimates(seats)
	m, labels := &model{role: runfolder.Race, sideBySide: sideBySide}, r.trainingLabels(1)[0]
	for i, t := range due {
		plan := t.run.plan(t.run.teacher(), firstTrialJob+round*config.MostTrials+i, files, labels)
		evaluations := int(math.Ceil(r.learnt.Rounds[round] * float64(plan.Epochs) / float64(plan.EvalEvery)))
		plan.PauseAt = min(evaluations*plan.EvalEvery, plan.Epochs)
		m.jobs, m.names = append(m.jobs, job.New(plan, t.State)), append(m.names, runfolder.Phase(fmt.Sprint("trial ", t.Number)))
	}
	m.keep = func(index int, line runfolder.Epoch) {
		line.Phase = runfolder.Teacher
		due[index].Lines = append(due[index].Lines, line)
	}
	r.sayf("race, round %d of %d: %s", round+1, len(r.learnt.Rounds), english.Plural(len(due), "trial", ""))
	if err := r.drive(ctx, m); err != nil {
		return err
	}
	for _, t := range due {
		best := t.State.BestVerdict
		t.Standings, t.Epochs, t.BestEpoch = append(t.Standings, best), t.State.Epochs, t.State.BestEpoch
		t.ValMetric, t.ValLoss, t.Diverged = best.Reported(), best.Loss, t.State.Diverged
	}
	return nil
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
	by := metric.Of(r.metric())
	r.sayf("trial %d wins, with val %s %s: %s", winner.Number, by.Title, by.Format(winner.ValMetric), winner.Describe())
	r.given, r.scaling = r.given.Over(winner.Asked).With(config.Values{"tune": "1"}), winner.run.scaling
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
