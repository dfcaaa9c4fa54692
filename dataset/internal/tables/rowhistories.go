package tables

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// A row has up to six histories, so each value in them costs a dozen features or more.
const (
	summarisedColumns = 16
	// linksPerEnd is how many of its latest rows an end passes on.
	linksPerEnd = 4
)

// chooseHistories decides what a row learns of other rows, or follows the model in that.
func (r *rowReader) chooseHistories() (err error) {
	if r.trained == nil {
		err = r.fitHistories()
	} else {
		err = r.checkLabelInputs()
	}
	if err == nil && r.table.Encoding.Labels != nil {
		r.table.Labels, r.table.Readable = r.graph.EncodeLabels(r.table.Encoding.Labels)
	}
	return err
}

func (r *rowReader) fitHistories() (err error) {
	e, o := r.table.Encoding, r.options
	e.Links, e.Summarised = linksPerEnd, columns.Summarisable(r.graph.Encoding.Columns, summarisedColumns)
	e.History = history.Summary{Values: len(e.Summarised), Contrasts: true, Sums: len(e.Summarised) <= history.FewValues}
	if r.timeline == nil {
		o.Notef("each row learns of the other rows of its two ends, and of their training labels; " +
			"if the rows have times, --time-column keeps the future out")
		e.Labels = r.graph.FitLabelInputs()
		return nil
	}
	e.History.Span, e.History.Ages, e.Clock = r.graph.TrainingSpan(), true, r.trainsOnClocks()
	if o.LabelDelay == "" {
		o.Notef("each row learns of the earlier rows of its two ends, but not of their labels; --label-delay says when those are known")
		return nil
	}
	e.Labels = r.graph.FitLabelInputs()
	e.Labels.Span, e.Labels.OnlyTraining = e.History.Span, !r.graph.SplitFollowsTimes()
	if e.Labels.Delay, err = r.timeline.readDelay(o.LabelDelay); err != nil {
		return err
	}
	o.Notef("each row learns of the earlier rows of its two ends, and of their labels once more than %s has passed", o.LabelDelay)
	return nil
}

func (r *rowReader) trainsOnClocks() bool {
	return r.timeline.Kind == columns.KindDate && !r.timeline.Nodes.ByDay && slices.ContainsFunc(r.graph.TrainingTimes(), history.HasClock)
}

// checkLabelInputs refuses a table, or a delay, that would give a model other labels to read than it had in training.
func (r *rowReader) checkLabelInputs() error {
	o, inputs, name := r.options, r.trained.Labels, r.graph.Encoding.LabelColumn
	if o.LabelDelay != "" {
		if inputs == nil || r.timeline == nil {
			return fault.Inputf("--label-delay: the model was trained without it; leave the flag out")
		}
		if delay, err := r.timeline.readDelay(o.LabelDelay); err != nil || delay != inputs.Delay {
			return cmp.Or(err, fault.Inputf("--label-delay %s: the model was trained with another delay; leave the flag out", o.LabelDelay))
		}
	}
	const remedy = "give the labelled rows first, and the new ones with a second --edges"
	switch {
	case inputs == nil:
	case r.roles.label == nil && r.timeline != nil:
		return fault.Inputf("%s has no column %q, and the model reads the labels of earlier rows (--label-delay); %s",
			r.edges.Path, name, remedy)
	case !slices.ContainsFunc(r.graph.Labels, func(label int32) bool { return label != graph.Unlabelled }):
		o.Warnf("no row of %s has a %q, so the answers rest on the other columns alone; for better ones, %s", r.edges.Path, name, remedy)
	}
	return nil
}
