package columns

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// KindSample is the number of cells that decide a column's kind.
const KindSample = 1000

// Decision is what became of a column, and the words for it.
type Decision struct {
	Column *Column // nil when left out
	Words  string
	Leak   string // what the column alone gives away, if anything
	Remedy string // for a column that is left out although it may tell something
}

// UseSplit is the remedy for a column that tells the split.
const UseSplit = "The nodes are split at random instead; to use it, give their table one column of train, val and test"

func leaveOut(reason string) Decision { return loseSignal(reason, "") }

func loseSignal(reason, remedy string) Decision {
	return Decision{Words: "left out: " + reason, Remedy: remedy}
}

// Nodes is what a graph's columns may depend on, besides their own cells.
type Nodes struct {
	ID      func(node int) string
	Labels  []int32
	Classes []string
	Splits  []graph.Split
	Stages  []graph.Stage
	OfRows  bool // they are the rows of a table of edges
}

// MayFit reports whether statistics may be taken from a node's features: not
// from one that a split by time or an inductive run keeps out of training.
func (n *Nodes) MayFit(node int) bool {
	return (n.Splits == nil || n.Splits[node] != graph.Test) && !n.later(node)
}

// later reports whether a node is of a later time than training, so that nothing may depend on it.
func (n *Nodes) later(node int) bool { return n.Stages != nil && n.Stages[node] != graph.Training }

// fitter decides columns one after another. Kinds are told from all nodes but those
// of later times; means and categories come only from those that training may see.
type fitter struct {
	nodes Nodes
	leaks *leakProbe
	// verbatim takes numbers as they are, for a model trained on a ready-made matrix.
	verbatim bool

	cells   []string // one for each node
	known   []string // the cells from which the kind is told
	numbers []float64
}

func (t *fitter) fit(f *Field) (Decision, error) {
	t.cells = f.Cells(t.cells)
	t.known = t.cells
	if t.nodes.Stages != nil {
		t.known = nil
		for node, cell := range t.cells {
			if !t.nodes.later(node) {
				t.known = append(t.known, cell)
			}
		}
	}
	sample := SamplePresent(t.known)
	isNumber := func(cell string) bool {
		_, err := f.Sheet.Notation.Number(cell)
		return !errors.Is(err, table.ErrNotNumber)
	}
	switch {
	case len(sample) == 0 && len(SamplePresent(t.cells)) == 0:
		return leaveOut("it is empty"), nil
	case len(sample) == 0:
		return loseSignal("training sees none of its values", fillForTraining), nil
	case table.Fold(f.Name) == "split", IsSplitColumn(t.cells),
		MaskOf(f.Name) != graph.NoSplit && !slices.ContainsFunc(sample, NotBoolean):
		return loseSignal("it tells the split", UseSplit), nil
	}
	if !t.verbatim && !Most(sample, table.IsDate) {
		if d, found := t.fitSet(f, sample); found {
			return d, nil
		}
	}
	switch {
	case Most(sample, isNumber) || fillsGaps(sample, isNumber):
		// Some lists, such as 255,128,200, also read as an amount.
		if slices.ContainsFunc(sample, func(cell string) bool { return len(cell) >= len("1 2") && !isNumber(cell) && readsAsList(cell) }) {
			if d, found, err := t.fitVectors(f, sample); found {
				return d, err
			}
		}
		if t.verbatim || !holdsCodes(f.Name, sample) {
			return t.fitNumbers(f, KindNumber)
		}
		return t.fitCategories(f, sample), nil
	case t.verbatim:
	case Most(sample, table.IsDate) || fillsGaps(sample, table.IsDate):
		return t.fitNumbers(f, KindDate)
	case !slices.ContainsFunc(t.known, NotBoolean):
		column := &Column{Name: f.Name, Kind: KindBoolean, Width: 2}
		return Decision{Column: column, Words: "boolean, one-hot", Leak: leakOf(t.leaks, t.cells)}, nil
	}
	if d, found, err := t.fitVectors(f, sample); found {
		return d, err
	}
	if t.verbatim {
		return leaveOut("it is not numeric"), nil
	}
	if t.isFreeText(f.Name, sample) {
		return t.fitWords(f), nil
	}
	return t.fitCategories(f, sample), nil
}

// Most reports whether there are cells and half of them fit.
// That wins a kind, so that a stray word among numbers is an error.
func Most(cells []string, fits func(string) bool) bool {
	misfits := 0
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool {
		if !fits(cell) {
			misfits++
		}
		return 2*misfits > len(cells)
	})
}

// fillsGaps reports whether cells are many values of a kind and a word or two,
// however frequent, that stand where there is none: "-" or "unknown".
func fillsGaps(sample []string, fits func(string) bool) bool {
	const manyValues, fewWords = 10, 2
	values, words := map[string]bool{}, map[string]bool{}
	for _, cell := range sample {
		if values[cell] || words[cell] {
			continue
		}
		if fits(cell) {
			values[cell] = true
		} else {
			words[cell] = true
		}
		if len(words) > fewWords {
			return false
		}
	}
	return len(values) >= manyValues
}

// SamplePresent returns cells that are not missing, from all over the column.
func SamplePresent(cells []string) []string {
	var sample []string
	for stretch := range slices.Chunk(cells, len(cells)/KindSample+1) {
		if at := slices.IndexFunc(stretch, func(cell string) bool { return !table.Missing(cell) }); at >= 0 {
			sample = append(sample, stretch[at])
		}
	}
	return sample
}

// NotBoolean reports whether a cell is neither true, false nor missing.
func NotBoolean(cell string) bool {
	_, ok := ParseBoolean(cell)
	return !ok && !table.Missing(cell)
}

// IsFraction reports whether a cell is a number that is not whole.
func IsFraction(cell string) bool {
	value, err := table.Notation{}.Number(cell)
	return err == nil && value != math.Trunc(value)
}

func (t *fitter) fitNumbers(f *Field, kind Kind) (Decision, error) {
	column := &Column{Name: f.Name, Kind: kind, Width: 1}
	c := coder{Column: column, notation: f.Sheet.Notation}
	if at, err := c.checkGrouping(t.cells); err != nil {
		return Decision{}, f.Errorf(at, "%v, or pass --ignore-columns %q", err, f.Name)
	}
	c.findOrder(t.cells)
	column.DateOrder = string(c.order)
	t.numbers = slices.Grow(t.numbers[:0], len(t.cells))[:len(t.cells)]
	missing, binary := 0, kind == KindNumber
	for node, cell := range t.cells {
		value, err := c.number(cell)
		if err != nil {
			return Decision{}, f.Errorf(node, "%v; fix it, empty it if it is unknown, or pass --ignore-columns %q", err, f.Name)
		}
		t.numbers[node] = value
		switch {
		case t.nodes.later(node):
		case math.IsNaN(value):
			missing++
		case value != 0 && value != 1:
			binary = false
		}
	}
	d := Decision{Column: column}
	if t.verbatim {
		d.Words = "number, as it is"
		return d, nil
	}
	d.Leak = leakOf(t.leaks, t.numbers)
	d.Words = "0 or 1, as it is"
	if !binary {
		d.Words = t.fitScale(column)
	}
	if kind == KindDate {
		d.Words = "date, as a standardised number of days"
		if c.order != "" {
			d.Words += ", read " + column.DateOrder
		}
	}
	if missing > 0 {
		column.Width = 2
		d.Words += fmt.Sprintf("; a second feature marks the %d missing", missing)
	}
	return d, nil
}

// fitScale sets the column's Mean, Deviation and Log from t.numbers, which it overwrites.
func (t *fitter) fitScale(c *Column) (words string) {
	values, zeros := t.numbers[:0], 0
	for node, value := range t.numbers {
		switch {
		case math.IsNaN(value) || !t.nodes.MayFit(node):
		case value == 0:
			zeros++
		default:
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return "number, as it is"
	}
	words = "number"
	// Amounts whose tail is this long would be squeezed round their mean.
	if size, squares := powerMeans(values, 0); c.Kind == KindNumber && size > 1 && squares > 5*size*size {
		c.Log, words = true, "number with a long tail, its logarithm"
		for i, value := range values {
			values[i] = signedLog(value)
		}
	}
	if zeros >= len(values) {
		_, squares := powerMeans(values, 0)
		c.Deviation = math.Sqrt(squares)
		return words + ", scaled; mostly zero"
	}
	count := float64(len(values) + zeros)
	for _, value := range values {
		c.Mean += value
	}
	c.Mean /= count
	_, squares := powerMeans(values, c.Mean)
	variance := (squares*float64(len(values)) + c.Mean*c.Mean*float64(zeros)) / count
	if variance > 1e-20*c.Mean*c.Mean { // less is the rounding error of a constant
		c.Deviation = math.Sqrt(variance)
	}
	return words + ", standardised"
}

// powerMeans returns the means of |x − centre| and of its square.
func powerMeans(values []float64, centre float64) (absolute, square float64) {
	for _, value := range values {
		absolute += math.Abs(value - centre)
		square += (value - centre) * (value - centre)
	}
	return absolute / float64(len(values)), square / float64(len(values))
}

// FitAll decides the fields on every core.
func FitAll(nodes Nodes, fields []*Field, verbatim bool) ([]Decision, error) {
	decisions, errs := make([]Decision, len(fields)), make([]error, len(fields))
	leaks := newLeakProbe(nodes)
	const bytesPerCell = 48 // its text, its header and its number
	cores := scratch.Cores(bytesPerCell * int64(len(nodes.Labels)))
	spread.Over(len(fields), max(1, len(fields)/cores), func(first, end int) {
		t := fitter{nodes: nodes, leaks: leaks, verbatim: verbatim}
		for i := first; i < end; i++ {
			if decisions[i], errs[i] = t.fit(fields[i]); errs[i] != nil {
				return
			}
		}
	})
	return decisions, cmp.Or(errs...)
}
