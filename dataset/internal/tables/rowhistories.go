package tables

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// A row has up to six histories, so each value in them costs a dozen features or more.
const (
	summarisedColumns = 16
	summarisedLabels  = 32
	// fewValues also get their sums.
	fewValues = 4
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
		r.encodeLabels()
	}
	return err
}

func (r *rowReader) fitHistories() (err error) {
	e, o := r.table.Encoding, r.options
	e.Links, e.Summarised = linksPerEnd, columns.Summarisable(r.graph.Encoding.Columns, summarisedColumns)
	e.History = history.Summary{Values: len(e.Summarised), Contrasts: true, Sums: len(e.Summarised) <= fewValues}
	if r.timeline == nil {
		o.Notef("each row learns of the other rows of its two ends, and of their training labels; " +
			"if the rows have times, --time-column keeps the future out")
		e.Labels = r.fitLabelInputs()
		return nil
	}
	e.History.Span, e.History.Ages, e.Clock = r.trainingSpan(), true, r.trainsOnClocks()
	if o.LabelDelay == "" {
		o.Notef("each row learns of the earlier rows of its two ends, but not of their labels; --label-delay says when those are known")
		return nil
	}
	e.Labels = r.fitLabelInputs()
	e.Labels.Span, e.Labels.OnlyTraining = e.History.Span, !r.splitFollowsTimes()
	if e.Labels.Delay, err = r.timeline.readDelay(o.LabelDelay); err != nil {
		return err
	}
	o.Notef("each row learns of the earlier rows of its two ends, and of their labels once more than %s has passed", o.LabelDelay)
	return nil
}

// trainingSpan leaves out a twentieth at each end, so that a few rows dated 1970 do not stretch it.
func (r *rowReader) trainingSpan() float64 {
	times := r.trainingTimes()
	if len(times) == 0 {
		return 1
	}
	slices.Sort(times)
	last, outliers := len(times)-1, len(times)/20
	return cmp.Or(times[last-outliers]-times[outliers], times[last]-times[0], 1)
}

func (r *rowReader) trainsOnClocks() bool {
	return r.timeline.Kind == columns.KindDate && !r.timeline.Nodes.ByDay &&
		slices.ContainsFunc(r.trainingTimes(), func(time float64) bool { return math.Mod(time, microsPerDay) != 0 })
}

// fitLabelInputs reads only training labels.
func (r *rowReader) fitLabelInputs() *columns.LabelInputs {
	g, inputs := r.graph, &columns.LabelInputs{OnlyTraining: true}
	var numbers []float64
	counts := make([]int, len(g.Classes))
	for row, split := range g.Splits {
		switch {
		case split != graph.Train:
		case g.Targets.Type() == graph.NumberLabel:
			numbers = append(numbers, g.Targets.Numbers[row])
		default:
			for _, mark := range r.marksOf(row) {
				counts[mark]++
			}
		}
	}
	commonest := slices.DeleteFunc(graph.Span(0, len(counts)), func(mark int32) bool { return counts[mark] == 0 })
	slices.SortStableFunc(commonest, func(a, b int32) int { return counts[b] - counts[a] })
	if g.Targets.Type() == graph.ClassLabel && len(commonest) > 0 {
		commonest = commonest[1:] // the count and the other classes imply it
	}
	inputs.Names = graph.Pick(g.Classes, commonest[:min(len(commonest), summarisedLabels)])
	inputs.Values, inputs.Prior = len(inputs.Names), 1
	if len(numbers) > 0 {
		inputs.Values = 1
		inputs.Centre, inputs.Spread = medianAndSpread(numbers)
	}
	inputs.Sums = inputs.Values <= fewValues
	return inputs
}

// medianAndSpread returns the median, and that of the distances from it that are not 0. It overwrites numbers.
func medianAndSpread(numbers []float64) (median, spread float64) {
	slices.Sort(numbers)
	median = numbers[len(numbers)/2]
	for i, number := range numbers {
		numbers[i] = math.Abs(number - median)
	}
	distances := slices.DeleteFunc(numbers, func(distance float64) bool { return distance == 0 })
	if len(distances) == 0 {
		return median, 1
	}
	slices.Sort(distances)
	return median, distances[len(distances)/2]
}

// marksOf returns a labelled row's class, or its tags.
func (r *rowReader) marksOf(row int) []int32 {
	if r.graph.Targets.Type() == graph.TagLabels {
		return r.graph.Targets.TagsOf(int32(row))
	}
	return r.graph.Labels[row : row+1]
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

// encodeLabels gives the table the values of the labels that may be inputs. All others stay zero.
func (r *rowReader) encodeLabels() {
	g, t, inputs := r.graph, r.table, r.table.Encoding.Labels
	values, _ := columns.NumberLabels(inputs.Names, g.Classes)
	rows := len(g.Labels)
	t.Labels = graph.Features{Rows: rows, Cols: inputs.Values, Values: make([]float32, rows*inputs.Values)}
	t.Readable = make([]bool, rows)
	for row, label := range g.Labels {
		t.Readable[row] = label != graph.Unlabelled && (!inputs.OnlyTraining || g.Splits[row] == graph.Train)
		_, features := t.Labels.Row(row)
		switch {
		case !t.Readable[row]:
		case g.Targets.Type() == graph.NumberLabel:
			features[0] = float32(history.Squash((g.Targets.Numbers[row] - inputs.Centre) / inputs.Spread))
		default:
			for _, mark := range r.marksOf(row) {
				if values[mark] != graph.Unlabelled {
					features[values[mark]] = 1
				}
			}
		}
	}
}
