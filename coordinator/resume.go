package coordinator

import (
	"context"
	"fmt"
	"io"
	"slices"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// Resume goes on with a run from its last checkpoint, or from the start when
// it has none. workers holds settings of the worker group that are to change.
func Resume(ctx context.Context, folder Folder, workers config.Values, notes io.Writer) error {
	if folder.Finished() {
		fmt.Fprintf(notes, "%s is finished already\n", folder)
		return nil
	}
	if err := folder.CheckBegun(); err != nil {
		return err
	}
	given, err := config.FromFile(folder.Config())
	if err != nil {
		return err
	}
	for name, path := range given.Values() {
		if name == "partitions" || name == "teacher" || name == "init-from" {
			given = given.With(config.Values{name: folder.Relocate(path)})
		}
	}
	r := &run{given: given.With(workers), folder: folder, resuming: true}
	if err := r.configure(); err != nil {
		return err
	}
	return r.conduct(ctx, notes)
}

// savingShare bounds the share of a run that goes to checkpoints, unless one
// is asked for after every step.
const savingShare = 0.02

func (r *run) store() checkpoint.Store { return checkpoint.Store(r.folder.Checkpoints()) }

// save writes a checkpoint.
func (r *run) save() error {
	began := r.seconds()
	if err := r.store().Save(r.learnt); err != nil {
		return err
	}
	took := r.seconds() - began
	r.log.Info("checkpoint", zap.Float64("seconds", took))
	if r.config.CheckpointSeconds > 0 {
		r.saveDue = r.seconds() + max(r.config.CheckpointSeconds, took/savingShare)
	}
	return nil
}

// restore takes up the last checkpoint, if there is one, and forgets the epochs
// that ended after it: they will be trained again.
func (r *run) restore() error {
	learnt, err := r.store().Latest(func(torn error) { r.warnf("skipping a checkpoint: %v", torn) })
	if err != nil {
		return err
	}
	if learnt == nil {
		learnt = &checkpoint.Checkpoint{GraphHash: r.parts.GraphHash, Models: map[runfolder.Phase]checkpoint.Model{}}
	}
	if learnt.GraphHash != r.parts.GraphHash {
		return fault.Inputf("the data is no longer what %s was trained on; put it back, or start a new run", r.folder)
	}
	if err := r.recordCuts(learnt); err != nil {
		return err
	}
	r.learnt, r.saveDue = learnt, r.seconds()+r.config.CheckpointSeconds

	if r.epochs, err = r.folder.Metrics().Read(); err != nil {
		return err
	}
	r.epochs = slices.DeleteFunc(r.epochs, func(line runfolder.Epoch) bool {
		jobs, index := learnt.Models[line.Phase].Jobs, 0
		if line.Part != nil {
			index = *line.Part
		}
		return index < 0 || index >= len(jobs) || line.Epoch > jobs[index].Epochs
	})
	if r.resuming && len(r.epochs) == 0 && learnt.Race != nil {
		r.sayf("resuming the race")
	} else if r.resuming {
		r.sayf("resuming after %d epochs", len(r.epochs))
	}
	r.metrics, err = r.folder.Metrics().Open(r.epochs)
	return err
}
