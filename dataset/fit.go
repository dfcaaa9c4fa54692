package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// kindSample is the number of cells that decide a column's kind.
const kindSample = 1000

// decision is what became of a column, and the words for it.
type decision struct {
	column *Column // nil when left out
	words  string
	leak   string // what the column alone gives away, if anything
	remedy string // for a column that is left out although it may tell something
}

const useSplit = "The nodes are split at random instead; to use it, give their table one column of train, val and test"

func leaveOut(reason string) decision { return decision{words: "left out: " + reason} }

func loseSignal(reason, remedy string) decision {
	d := leaveOut(reason)
	d.remedy = remedy
	return d
}

// fitter decides columns one after another. Kinds are told from all nodes but those
// of later times; means and categories come only from those that training may see.
type fitter struct {
	graph *Graph
	leaks *leakProbe
	// verbatim takes numbers as they are, for a model trained on a ready-made matrix.
	verbatim bool

	cells   []string // one for each node
	known   []string // the cells from which the kind is told
	numbers []float64
}

func (t *fitter) fit(f *field) (decision, error) {
	t.cells = f.cells(t.cells)
	t.known = t.cells
	if t.graph.Stages != nil {
		t.known = nil
		for node, cell := range t.cells {
			if !t.later(node) {
				t.known = append(t.known, cell)
			}
		}
	}
	sample := samplePresent(t.known)
	isNumber := func(cell string) bool {
		_, err := f.sheet.Notation.Number(cell)
		return !errors.Is(err, table.ErrNotNumber)
	}
	switch {
	case len(sample) == 0 && len(samplePresent(t.cells)) == 0:
		return leaveOut("it is empty"), nil
	case len(sample) == 0:
		return loseSignal("training sees none of its values", fillForTraining), nil
	case table.Fold(f.name) == "split" || isSplitColumn(t.cells) || maskOf(f.name) != NoSplit && !slices.ContainsFunc(sample, notBoolean):
		return loseSignal("it tells the split", useSplit), nil
	case most(sample, isNumber) || fillsGaps(sample, isNumber):
		// Some lists, such as 255,128,200, also read as an amount.
		if slices.ContainsFunc(sample, func(cell string) bool { return len(cell) >= len("1 2") && !isNumber(cell) && readsAsList(cell) }) {
			if d, found, err := t.fitVectors(f, sample); found {
				return d, err
			}
		}
		if t.verbatim || !holdsCodes(f.name, sample) {
			return t.fitNumbers(f, KindNumber)
		}
		return t.fitCategories(f, sample), nil
	case t.verbatim:
	case most(sample, table.IsDate) || fillsGaps(sample, table.IsDate):
		return t.fitNumbers(f, KindDate)
	case !slices.ContainsFunc(t.known, notBoolean):
		column := &Column{Name: f.name, Kind: KindBoolean, Width: 2}
		return decision{column: column, words: "boolean, one-hot", leak: leakOf(t.leaks, t.cells)}, nil
	}
	if d, found, err := t.fitVectors(f, sample); found {
		return d, err
	}
	if t.verbatim {
		return leaveOut("it is not numeric"), nil
	}
	return t.fitCategories(f, sample), nil
}

// later reports whether a node is of a later time than training, so that nothing may depend on it.
func (t *fitter) later(node int) bool {
	return t.graph.Stages != nil && t.graph.Stages[node] != Training
}

// most reports whether half of the cells fit. That wins a kind, so that a stray word among numbers is an error.
func most(cells []string, fits func(string) bool) bool {
	misfits := 0
	return !slices.ContainsFunc(cells, func(cell string) bool {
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
		} else if words[cell] = true; len(words) > fewWords {
			return false
		}
	}
	return len(values) >= manyValues
}

// samplePresent returns cells that are not missing, from all over the column.
func samplePresent(cells []string) []string {
	var sample []string
	for stretch := range slices.Chunk(cells, len(cells)/kindSample+1) {
		if at := slices.IndexFunc(stretch, func(cell string) bool { return !table.Missing(cell) }); at >= 0 {
			sample = append(sample, stretch[at])
		}
	}
	return sample
}

func notBoolean(cell string) bool {
	_, ok := parseBoolean(cell)
	return !ok && !table.Missing(cell)
}

func isFraction(cell string) bool {
	value, err := table.Notation{}.Number(cell)
	return err == nil && value != math.Trunc(value)
}

func (t *fitter) fitNumbers(f *field, kind Kind) (decision, error) {
	column := &Column{Name: f.name, Kind: kind, Width: 1}
	c := coder{Column: column, notation: f.sheet.Notation}
	if at, err := c.checkGrouping(t.cells); err != nil {
		return decision{}, f.errorf(at, "%v, or pass --ignore-columns %q", err, f.name)
	}
	c.findOrder(t.cells)
	column.DateOrder = string(c.order)
	t.numbers = slices.Grow(t.numbers[:0], len(t.cells))[:len(t.cells)]
	missing, binary := 0, kind == KindNumber
	for node, cell := range t.cells {
		value, err := c.number(cell)
		if err != nil {
			return decision{}, f.errorf(node, "%v; fix it, empty it if it is unknown, or pass --ignore-columns %q", err, f.name)
		}
		t.numbers[node] = value
		switch {
		case t.later(node):
		case math.IsNaN(value):
			missing++
		case value != 0 && value != 1:
			binary = false
		}
	}
	d := decision{column: column}
	if t.verbatim {
		d.words = "number, as it is"
		return d, nil
	}
	d.leak = leakOf(t.leaks, t.numbers)
	if binary {
		d.words = "0 or 1, as it is"
	} else if d.words = t.fitScale(column); kind == KindDate {
		d.words = "date, as a standardised number of days"
		if c.order != "" {
			d.words += ", read " + column.DateOrder
		}
	}
	if missing > 0 {
		column.Width = 2
		d.words += fmt.Sprintf("; a second feature marks the %d missing", missing)
	}
	return d, nil
}

// fitScale sets the column's Mean, Deviation and Log from t.numbers, which it overwrites.
func (t *fitter) fitScale(c *Column) (words string) {
	values, zeros := t.numbers[:0], 0
	for node, value := range t.numbers {
		switch {
		case math.IsNaN(value) || !t.graph.mayFit(node):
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

// fitAll decides the fields on every core.
func fitAll(g *Graph, fields []*field, verbatim bool) ([]decision, error) {
	decisions, errs := make([]decision, len(fields)), make([]error, len(fields))
	leaks := newLeakProbe(g)
	spread.Over(len(fields), 1, func(first, end int) {
		t := fitter{graph: g, leaks: leaks, verbatim: verbatim}
		for i := first; i < end; i++ {
			if decisions[i], errs[i] = t.fit(fields[i]); errs[i] != nil {
				return
			}
		}
	})
	return decisions, cmp.Or(errs...)
}
