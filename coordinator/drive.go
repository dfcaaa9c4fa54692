package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// driver is the adapter round the schedule for one model: it feeds in the
// fleet's events and carries out what comes back.
type driver struct {
	*run
	model    *model
	progress *progress
	// gradients holds each worker's last one, whose memory its next can have.
	gradients map[protocol.WorkerID]fleet.Event
	// sent holds the parts of the Prepare that each worker has yet to answer.
	sent map[protocol.WorkerID][]protocol.PartFile
}

// train runs a model's jobs to their end and saves it.
func (r *run) train(ctx context.Context, m *model) (*model, error) {
	r.enter(m.role)
	if err := r.makeJobs(m); err != nil {
		return nil, err
	}
	if err := r.drive(ctx, m); err != nil {
		return nil, err
	}
	if err := r.chooseScoring(ctx, m); err != nil {
		return nil, err
	}
	return m, r.saveModel(m)
}

// drive runs a model's jobs: each on one worker, or one after the other on all.
func (r *run) drive(ctx context.Context, m *model) (err error) {
	epochs := 0
	for _, j := range m.jobs {
		epochs += j.Budget()
	}
	d := driver{
		run: r, model: m, progress: newProgress(r.notes, r.metric(), epochs),
		gradients: map[protocol.WorkerID]fleet.Event{}, sent: map[protocol.WorkerID][]protocol.PartFile{},
	}
	defer r.holdToEstimate()()
	began := r.seconds()
	if m.sideBySide || r.config.Mode == config.Isolated {
		r.schedule.Queue(m.jobs)
		err = d.loop(ctx)
	} else {
		for i := 0; i < len(m.jobs) && err == nil; i++ {
			r.schedule.Spread(m.jobs[i])
			err = d.loop(ctx)
		}
	}
	d.progress.finish()
	m.seconds = r.seconds() - began
	if err == nil && m.role != runfolder.Race && m.answered != r.parts.Graph.Examples() {
		return fmt.Errorf("the workers predicted %d of %d nodes", m.answered, r.parts.Graph.Examples())
	}
	return err
}

func (d *driver) loop(ctx context.Context) error {
	for {
		if err := d.carryOut(d.schedule.Output()); err != nil || d.schedule.Done() {
			return err
		}
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case event := <-d.fleet.Events():
			err = d.feed(event)
		}
		if errors.Is(err, job.ErrDiverged) {
			return fmt.Errorf("the %s's %w", d.model.role, err)
		}
		if err != nil {
			return errors.Join(err, d.save())
		}
	}
}

func (d *driver) feed(event fleet.Event) error {
	member := event.Member
	switch event.Kind {
	case fleet.Replied:
		if event.Reply.Gradient != nil {
			d.gradients[member.ID] = event
		}
		if event.Reply.Ready != nil {
			d.credit(member)
		}
		came := d.seconds()
		err := d.schedule.Receive(workerOf(member), event.Reply)
		d.timesheet.enter(event, came, d.seconds())
		return err
	case fleet.Joined:
		d.progress.clear()
		d.sayf("%s has joined", member.Name)
		d.schedule.Join(workerOf(member))
	case fleet.Lost:
		d.progress.clear()
		d.sayf("%s is lost (%v); its work will be done again", member.Name, event.Cause)
		d.account(member)
		d.schedule.Lose(member.ID, event.Replacing)
	case fleet.Failed:
		return event.Cause
	}
	return nil
}

// credit adds the parts that a worker has prepared to its record.
func (d *driver) credit(member fleet.Member) {
	worker := d.account(member)
	if d.config.Mode != config.Isolated {
		worker.Parts = worker.Parts[:0]
	}
	for _, part := range d.sent[member.ID] {
		if at, found := slices.BinarySearch(worker.Parts, part.Index); !found {
			worker.Parts = slices.Insert(worker.Parts, at, part.Index)
		}
	}
}

func (d *driver) carryOut(output job.Output) error {
	d.planMemory(output.Orders)
	for _, order := range output.Orders {
		for _, id := range order.To {
			if event, held := d.gradients[id]; held {
				event.Recycle()
				delete(d.gradients, id)
			}
			if prepare := order.Request.Prepare; prepare != nil {
				d.sent[id] = prepare.Parts
			}
		}
		d.fleet.Send(order.Request, order.To...)
	}
	for _, epoch := range output.Epochs {
		line := d.line(epoch)
		if keep := d.model.keep; keep != nil {
			keep(d.model.indexOf(epoch.Job), line)
		} else if err := d.record(line); err != nil {
			return err
		}
		if d.model.names != nil {
			line.Phase = d.model.names[d.model.indexOf(epoch.Job)]
		}
		d.progress.update(line, d.model.epochsBehind())
	}
	for _, outcome := range output.Outcomes {
		d.collect(d.model, outcome)
	}
	if (len(output.Epochs) > 0 || output.MidEpoch) && d.seconds() >= d.saveDue {
		return d.save()
	}
	return nil
}

func (d *driver) line(epoch job.Epoch) runfolder.Epoch {
	line := runfolder.Epoch{Phase: d.model.role, Epoch: epoch.Number, Loss: epoch.Loss, Seconds: epoch.Seconds}
	if d.config.Mode == config.Isolated {
		line.Part = new(d.model.indexOf(epoch.Job))
	}
	if m := epoch.Metrics; m != nil {
		line.ValAccuracy, line.ValLoss = m.Accuracy, &m.Loss
		if d.metric() != "accuracy" {
			line.ValMetric = new(m.Reported())
		}
	}
	return line
}
