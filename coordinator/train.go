// Package coordinator conducts a run: it loads and cuts the graph, has the
// workers train a teacher and a student, and writes the run's folder.
//
// train.go has the order of the phases. The protocol itself is
// package job, and package fleet carries it to the workers.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/units"
	"github.com/kerf-gnn/kerf/partition"
)

// Folder is the path of a run, with methods that name and read its files.
type Folder = runfolder.Folder

// run is one call of Train or Resume.
type run struct {
	given    config.Given
	config   *config.Config // resolved once the data is known
	folder   runfolder.Folder
	resuming bool
	source   *sourceRun // of --teacher
	warm     *warmStart // of --init-from
	race     config.Race

	*journal
	placement capacity.Placement
	fleet     *fleet.Fleet
	schedule  *job.Schedule
	seats     []Seat
	roster    map[string]*runfolder.Worker // by name
	timesheet timesheet

	parts     *partition.Folder
	nodes     *partition.NodeTable
	scaling   dataset.Scaling
	heldOut   holdout.Split
	evaluator task.Evaluator
	ranker    task.Ranker       // the evaluator, if it is one
	everyEdge *partition.Folder // nil unless edges are held out

	learnt  *checkpoint.Checkpoint // its states are the running jobs' own
	saveDue float64                // on the journal's clock
}

// Train makes a new run's folder and fills it. Progress goes to notes.
func Train(ctx context.Context, given config.Given, notes io.Writer) (Folder, error) {
	r := &run{given: given}
	if err := r.configure(); err != nil {
		return "", err
	}
	var err error
	if r.folder, err = runfolder.Create(OutFolder(r.config, "")); err != nil {
		return "", err
	}
	err = r.conduct(ctx, notes)
	if fault.IsInput(err) && r.schedule == nil {
		// Nothing was trained, and the mended command will want the same folder.
		err = errors.Join(err, empty(string(r.folder)))
	}
	return r.folder, err
}

// configure settles all that can be settled without the data.
func (r *run) configure() (err error) {
	if r.config, err = r.given.Config(); err != nil {
		return err
	}
	switch {
	case r.config.TeacherRun != "":
		r.source, r.given, err = inherit(runfolder.Folder(r.config.TeacherRun), r.given)
	case r.config.InitFrom != "":
		r.warm, r.given, err = startFrom(runfolder.Folder(r.config.InitFrom), r.given)
	}
	if err == nil {
		r.config, err = r.given.Config()
	}
	return err
}

// conduct holds the folder, its journal and the workers while the phases run.
func (r *run) conduct(ctx context.Context, notes io.Writer) (err error) {
	for _, folder := range []string{r.folder.Logs(), r.folder.Checkpoints()} {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	lock := flock.New(filepath.Join(r.folder.Logs(), "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fault.Inputf("%s is still running; stop it first", r.folder)
	}
	defer lock.Close()
	if r.journal, err = openJournal(r.folder, notes); err != nil {
		return err
	}
	defer r.close()

	if err = r.phases(ctx); err != nil {
		r.log.Error("stopped", zap.Error(err))
	}
	return r.advise(ctx, err)
}

func (r *run) phases(ctx context.Context) error {
	if !r.resuming {
		if err := runfolder.WriteFile(r.folder.Config(), r.given.Write); err != nil {
			return err
		}
	}
	if err := r.openParts(); err != nil {
		return err
	}
	defer r.stopWorkers()
	if err := r.loadAndStart(ctx); err != nil {
		return err
	}
	if err := r.restore(); err != nil {
		return err
	}
	if c := r.config; c.RemoteWorkers > 0 {
		r.sayf("waiting up to %s for the workers of other hosts (--remote-workers %d)", units.Duration(c.JoinSeconds), c.RemoteWorkers)
	}
	if err := r.awaitWorkers(ctx); err != nil {
		return err
	}

	if err := r.prepareRanker(ctx); err != nil {
		return err
	}
	began := r.seconds()
	if err := r.chooseTeacher(ctx); err != nil {
		return err
	}
	teacher, err := r.train(ctx, r.teacher())
	if err != nil {
		return err
	}
	teacher.seconds = r.seconds() - began // the race is the start of its training
	if err := r.answerOnEveryEdge(ctx, teacher); err != nil {
		return err
	}
	if err := r.rank(ctx, teacher); err != nil {
		return err
	}
	var student *model
	if r.config.StudentKind != config.NoStudent {
		if student, err = r.train(ctx, r.studentOf(teacher)); err != nil {
			return err
		}
	}
	return r.finish(ctx, teacher, student)
}

// advise adds the way out to an error.
func (r *run) advise(ctx context.Context, err error) error {
	resume := fmt.Sprintf("go on with `coordinator resume %s`", r.folder)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG):
		return fmt.Errorf("the disk is full (%w); the last good checkpoint is kept: make room, then %s", err, resume)
	case ctx.Err() != nil:
		return Interruption(resume)
	case errors.Is(err, job.ErrDiverged):
		return fmt.Errorf("%w; try a lower --lr or --student-lr, or --feature-norm standard", err)
	case !fault.IsInput(err):
		return fmt.Errorf("%w\nThe logs are in %s; %s", err, r.folder.Logs(), resume)
	}
	return err
}

// Interruption is the error of a command that was told to stop. It says how to go on.
type Interruption string

func (i Interruption) Error() string { return "interrupted; " + string(i) }
func (Interruption) Unwrap() error   { return context.Canceled }
