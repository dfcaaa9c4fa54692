package columns

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// RowEncoding says how the rows of a table of edges became the nodes of a graph. A row's features are those of
// its own Columns, its clock, the columns of its source and of its target, and last its histories.
type RowEncoding struct {
	// Ends is the encoding of the table of nodes, and has the kinds of node and the names of the two ends.
	Ends *Encoding `json:"ends"`
	// Clock says that the time of day and the day of the week are features.
	Clock bool `json:"clock,omitempty"`

	// History sums up the rows of an end or a pair. Its values are the Summarised ones among a row's own features.
	History    history.Summary `json:"history"`
	Summarised []int32         `json:"summarised,omitempty"`
	// Labels is nil unless other rows' labels are inputs.
	Labels *LabelInputs `json:"labels,omitempty"`
	// Links is how many of its latest rows each end passes on to a row.
	Links int `json:"links"`

	// Mirrored says that a row from u to v and an equal one from v to u are one fact.
	Mirrored bool `json:"mirrored,omitempty"`
	// Draws is the seed of the split, if the table did not give all of it.
	Draws *uint64 `json:"draws,omitempty"`
}

// LabelInputs says which labels a row may read, and how they become features.
type LabelInputs struct {
	history.Summary
	// Names are the classes or tags that the values mark.
	Names []string `json:"names,omitempty"`
	// A number is one value instead: its distance from Centre in units of Spread, squashed.
	Centre float64 `json:"centre,omitempty"`
	Spread float64 `json:"spread,omitempty"`
	// Delay is how long after its row's time a label is known, in the unit of the times.
	Delay float64 `json:"delay,omitempty"`
	// OnlyTraining keeps out the labels of the other splits. It is set unless the split follows the times.
	OnlyTraining bool `json:"only_training,omitempty"`
}

// KnownAfter returns the time after which each row's label may be read, or NaN if it never may.
func (l *LabelInputs) KnownAfter(times []float64, readable []bool) []float64 {
	known := make([]float64, len(times))
	for row, time := range times {
		switch {
		case !readable[row]:
			known[row] = math.NaN()
		case l.Delay > 0: // 0.1 + 0.7 is rounded to less than 0.8, and must not pass for earlier
			known[row] = history.After(history.After(time + l.Delay))
		default:
			known[row] = time
		}
	}
	return known
}

func (l *LabelInputs) valid() bool {
	values := len(l.Names)
	if l.Spread > 0 {
		values = 1
	}
	return l.Valid() && l.Delay >= 0 && l.Values == values
}

// OfRows returns nil unless the nodes are the rows of a table of edges. It may be called on nil.
func (e *Encoding) OfRows() *RowEncoding {
	if e == nil {
		return nil
	}
	return e.Rows
}

// Described reports whether the table of nodes gives features to the sources (0) or to the targets (1).
func (r *RowEncoding) Described(end int) bool { return r.Ends.Kinds == nil || r.Ends.Kinds[end].Listed }

// Histories returns how many a row has: those of its two ends and of their pair, each also the other way round if
// the ends are of one kind.
func (r *RowEncoding) Histories() int {
	if r.Ends.HasKinds() {
		return 3
	}
	return 6
}

// HistoryWidth returns the number of features that come from other rows. It may be called on nil.
func (r *RowEncoding) HistoryWidth() int {
	if r == nil {
		return 0
	}
	width := r.History.Width()
	if r.Labels != nil {
		width += r.Labels.Width()
	}
	return r.Histories() * width
}

// Width returns the number of features after those of a row's own columns. It may be called on nil.
func (r *RowEncoding) Width() int {
	if r == nil {
		return 0
	}
	width := r.HistoryWidth()
	if r.Clock {
		width += history.ClockWidth
	}
	for end := range 2 {
		if r.Described(end) {
			width += r.Ends.Width()
		}
	}
	return width
}

func (r *RowEncoding) valid(own int) bool {
	if r.Ends == nil || r.Ends.Rows != nil || r.Ends.Kinds != nil && len(r.Ends.Kinds) != 2 {
		return false
	}
	if r.Labels != nil && !r.Labels.valid() {
		return false
	}
	return r.History.Valid() && r.History.Values == len(r.Summarised) && r.Links >= 0 &&
		!slices.ContainsFunc(r.Summarised, func(feature int32) bool { return feature < 0 || int(feature) >= own }) &&
		(len(r.Ends.Columns) == 0 || r.Ends.Validate() == nil)
}

// AnswersRows reports whether a model answers for the rows of a table, of edges or of a database. It may be called on nil.
func (e *Encoding) AnswersRows() bool { return e.OfRows() != nil || e.OfTables() != nil }

// Keyed reports whether the labelled table has a key, which then gives its rows their ids. It may be called on nil.
func (d *DatabaseEncoding) Keyed() bool { return d != nil && d.Tables[d.Find(d.Target)].Key != "" }

// Noun returns what a graph's nodes are to the user. It may be called on nil.
func (e *Encoding) Noun() string { return graph.Noun(e.AnswersRows()) }

// Summarisable returns at most limit of the features whose mean over some rows tells something: those of the
// narrowest columns first, and none of a column that does not fit whole.
func Summarisable(all []Column, limit int) (features []int32) {
	firsts, order := make([]int, len(all)+1), make([]int, len(all))
	for i, c := range all {
		firsts[i+1], order[i] = firsts[i]+c.Width, i
	}
	slices.SortStableFunc(order, func(a, b int) int { return all[a].Width - all[b].Width })
	for _, i := range order {
		if len(features)+all[i].Width > limit {
			break
		}
		for feature := firsts[i]; feature < firsts[i+1]; feature++ {
			features = append(features, int32(feature))
		}
	}
	slices.Sort(features)
	return features
}
