package dataset

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// SplitPeriod is the First and the Last time of one split's examples, and both as the user reads them: From and To.
type SplitPeriod = graph.SplitPeriod

// SplitPeriods returns those of the splits that have any, or nil for a graph without times.
func (g *Graph) SplitPeriods() (periods []SplitPeriod) {
	if g.Times == nil {
		return nil
	}
	first, last := g.inner().Periods()
	for _, split := range []Split{Train, Validation, Test} {
		if math.IsInf(last[split], 0) {
			continue
		}
		start, kind := first[split], g.Encoding.TimeKind()
		if math.IsInf(start, 0) { // of an example without a time
			start = slices.Min(slices.DeleteFunc(slices.Clone(g.Times), func(time float64) bool { return math.IsInf(time, 0) }))
		}
		periods = append(periods, SplitPeriod{
			Split: split.String(), First: start, Last: last[split],
			From: loading.FormatTime(start, kind), To: loading.FormatTime(last[split], kind),
		})
	}
	return periods
}

// Earlier is what data must keep of an earlier run, for that run's model to go on learning from it.
type Earlier struct {
	Encoding *Encoding
	Classes  []string
	Splits   map[string]Split // by id
	Periods  []SplitPeriod
	// SameLabels reports whether a graph's examples have the labels that their ids had. Where the ids are only the
	// numbers of rows, that is the sign that the rows have not moved.
	SameLabels func(*Graph) bool
}

// LoadContinued reads data for training, but with an earlier run's encoding and classes. An example of that run stays
// in its split: one that was tested must not be learnt, and one that was learnt must not be tested.
func LoadContinued(ctx context.Context, options Options, earlier Earlier) (*Graph, error) {
	quiet := options
	quiet.Notes, quiet.LeaveFeatureless = nil, true
	fresh, err := Load(ctx, quiet) // for the checks that training makes, and the splits of new examples
	if err != nil {
		return nil, err
	}
	g := fresh
	if earlier.Encoding != nil {
		fresh.Features, fresh.OtherFeatures, fresh.Adjacency = Features{}, nil, Adjacency{}
		options.Encoding = earlier.Encoding
		if g, err = Load(ctx, options); err != nil {
			return nil, err
		}
		g.Encoding = earlier.Encoding
	}
	if (g.Times == nil) != (fresh.Times == nil) || earlier.Encoding == nil && g.Encoding.Transforms() || len(fresh.Splits) < g.Examples() {
		return nil, fault.Inputf("--init-from: the data is not of the kind that the run was trained on; train without the flag")
	}
	g.Split, g.Warnings = fresh.Split, slices.Clone(fresh.Warnings)
	if unknown := g.NumberClasses(earlier.Classes); len(unknown) > 0 {
		g.Warnings = append(g.Warnings, fmt.Sprintf("--init-from keeps its run's classes, so the new label %s is left out; "+
			"to learn it, train without the flag", table.ListNames(unknown)))
	}
	splits, err := g.continuedSplits(fresh, earlier)
	if err != nil {
		return nil, err
	}
	sameTraining := func(a, b Split) bool { return (a == Train) == (b == Train) }
	if g.Encoding.ReadsTrainingLabels() && !slices.EqualFunc(splits, g.Splits, sameTraining) {
		return nil, fault.Inputf("--init-from: the split has changed, and the features are made of the training rows' labels; " +
			"give the earlier rows their earlier split, or train without the flag")
	}
	g.Splits = splits
	if fresh.Stages != nil {
		g.inner().StageByTime()
	}
	if made := g.Encoding.FromGraph(); made != nil && made.Inductive {
		err = g.RemakeGraphFeatures(ctx)
	}
	return g, err
}

// continuedSplits takes a new example's from the fresh graph or, where the times decide, from the earlier periods.
func (g *Graph) continuedSplits(fresh *Graph, earlier Earlier) ([]Split, error) {
	e, kept, proposed := g.Encoding, earlier.Splits, fresh.Splits
	hasColumn := e != nil && e.SplitColumn != ""
	byTime := fresh.Stages != nil && !hasColumn && followEachOther(earlier.Periods)
	drawn := e.OfRows() != nil && e.Rows.Draws != nil
	if drawn { // from the rows' features, which a fresh encoding changes
		proposed = g.Splits
	}
	switch numbered := e.AnswersRows() && !e.OfTables().Keyed(); {
	case !numbered:
	case byTime, drawn && !hasColumn: // these find a row wherever it stands
		kept = nil
	case earlier.SameLabels(g):
	case hasColumn || e.OfRows() != nil:
		kept = nil
		g.Warnings = append(g.Warnings, "rows have moved or changed their labels since the run of --init-from, so the data's split "+
			"is taken as it is; if it was drawn anew, the model is tested on rows that it has learnt")
	default:
		return nil, fault.Inputf("--init-from: the labelled table has no key, and its rows have moved or changed their labels, so " +
			"those that were tested cannot be found again; add new rows only at its end, or train without the flag")
	}
	splits := make([]Split, len(g.Labels))
	for node := range g.Examples() {
		split := proposed[node]
		if byTime {
			split = splitAt(g.Times[node], earlier.Periods)
		}
		if g.Labels[node] != Unlabelled {
			splits[node] = cmp.Or(kept[g.ID(node)], split)
		}
	}
	return splits, nil
}

// followEachOther is false of labels that were of too few times to be split by them.
func followEachOther(periods []SplitPeriod) bool {
	for i := 1; i < len(periods); i++ {
		if periods[i].First <= periods[i-1].Last {
			return false
		}
	}
	return true
}

func splitAt(time float64, periods []SplitPeriod) Split {
	for _, period := range periods {
		if time <= period.Last {
			return graph.SplitNamed(period.Split)
		}
	}
	return Test
}

// NumberClasses numbers the labels by other classes or tags, and returns the names that those lack.
// Nodes of such a class become unlabelled, and such tags are left out.
func (g *Graph) NumberClasses(classes []string) (unknown []string) {
	numbers, unknown := columns.NumberLabels(classes, g.Classes)
	g.Classes = slices.Clone(classes)
	switch g.Targets.Type() {
	case TagLabels:
		g.Targets = g.Targets.Renumber(numbers)
	case ClassLabel:
		for node, label := range g.Labels {
			if label != Unlabelled {
				g.Labels[node] = numbers[label]
			}
		}
	default:
		return nil
	}
	return unknown
}
