package coordinator

import (
	"context"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// The phases that only a run with a task.Ranker has. All of them run in the coordinator, on every core.

func (r *run) prepareRanker(ctx context.Context) error {
	if r.ranker == nil {
		return nil
	}
	r.enter(runfolder.Comparison)
	r.sayf("choosing the rank of the spectral projection")
	chosen, err := r.ranker.Prepare(ctx)
	if err == nil {
		r.sayf("%s", chosen)
	}
	return err
}

func (r *run) chooseScoring(ctx context.Context, m *model) (err error) {
	if r.ranker == nil {
		return nil
	}
	if err := r.save(); err != nil { // training is over, and what follows may be long
		return err
	}
	m.scoring, err = r.ranker.Choose(ctx, &m.Results)
	return err
}

func (r *run) rank(ctx context.Context, m *model) error {
	if r.ranker == nil {
		return nil
	}
	r.sayf("scoring all pairs")
	began := r.seconds()
	err := r.ranker.Rank(ctx, &m.Results)
	m.inferenceSeconds += r.seconds() - began
	return err
}
