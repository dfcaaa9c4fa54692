package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/spread"
)

const (
	// maxCategories are one-hot. More are hashed into as many features.
	maxCategories = 256
	// kindSample is the number of cells that decide a column's kind.
	kindSample = 1000
	// codeDigits is the length from which a whole number is no amount and no time in milliseconds.
	codeDigits = 14
)

// decision is what became of a column, and the words for it.
type decision struct {
	column *Column // nil when left out
	words  string
	leak   string // what the column alone gives away, if anything
}

func leaveOut(reason string) (decision, error) { return decision{words: "left out: " + reason}, nil }

// fitter decides columns one after another. Kinds are told from all nodes, but
// means and categories only from those that training may see.
type fitter struct {
	graph *Graph
	leaks *leakProbe
	// verbatim takes numbers as they are, for a model trained on a ready-made matrix.
	verbatim bool

	cells   []string
	numbers []float64
}

func (t *fitter) fit(f *field) (decision, error) {
	t.cells = f.cells(t.cells)
	sample := samplePresent(t.cells)
	// A kind wins with half the cells, so that a stray word among numbers is an error.
	most := func(fits func(string) bool) bool {
		misfits := 0
		return !slices.ContainsFunc(sample, func(cell string) bool {
			if !fits(cell) {
				misfits++
			}
			return 2*misfits > len(sample)
		})
	}
	isNumber := func(cell string) bool {
		_, err := f.sheet.Notation.Number(cell)
		return !errors.Is(err, table.ErrNotNumber)
	}
	switch {
	case len(sample) == 0:
		return leaveOut("it is empty")
	case table.Fold(f.name) == "split" || maskOf(f.name) != NoSplit || isSplitColumn(t.cells):
		return leaveOut("it tells the split")
	case most(isNumber) || fillsGaps(sample, isNumber):
		if t.verbatim || !t.holdsCodes(f, sample) {
			return t.fitNumbers(f, KindNumber)
		}
	case most(isList):
		return t.fitList(f, sample), nil
	case t.verbatim:
	case most(table.IsDate) || fillsGaps(sample, table.IsDate):
		return t.fitNumbers(f, KindDate)
	case !slices.ContainsFunc(t.cells, notBoolean):
		column := &Column{Name: f.name, Kind: KindBoolean, Width: 2}
		return decision{column, "boolean, one-hot", leakOf(t.leaks, t.cells)}, nil
	}
	if t.verbatim {
		return leaveOut("it is not numeric")
	}
	return t.fitCategories(f)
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

func isList(cell string) bool {
	_, err := table.List(cell, func(int, float64) {})
	return err == nil
}

func notBoolean(cell string) bool {
	_, ok := parseBoolean(cell)
	return !ok && !table.Missing(cell)
}

// holdsCodes reports whether whole numbers name things rather than measure them.
func (t *fitter) holdsCodes(f *field, sample []string) bool {
	if namesCode(f.name) { // postcodes may have letters, and pandas writes 12 as 12.0
		return !slices.ContainsFunc(sample, isFraction)
	}
	long := 0
	for _, cell := range sample {
		if strings.ContainsFunc(cell, func(r rune) bool { return r < '0' || r > '9' }) {
			return false
		}
		if len(cell) >= codeDigits || len(cell) > 2 && cell[0] == '0' {
			long++
		}
	}
	if namesRowNumber(f.name) || namesSerial(f.name) {
		if distinct, _ := countValues(sample, len(sample)); distinct == len(sample) {
			return true
		}
	}
	return 2*long > len(sample)
}

func isFraction(cell string) bool {
	value, err := table.Notation{}.Number(cell)
	return err == nil && value != math.Trunc(value)
}

func (t *fitter) fitNumbers(f *field, kind Kind) (decision, error) {
	column := &Column{Name: f.name, Kind: kind, Width: 1}
	c := coder{Column: column, notation: f.sheet.Notation}
	c.findOrder(t.cells)
	column.DateOrder = string(c.order)
	t.numbers = slices.Grow(t.numbers[:0], len(t.cells))[:len(t.cells)]
	missing, binary := 0, kind == KindNumber
	for node, cell := range t.cells {
		value, err := c.number(cell)
		if err != nil {
			return decision{}, f.errorf(node, "%v; fix it, empty it if it is unknown, or pass --ignore-columns %q", err, f.name)
		}
		if t.numbers[node] = value; math.IsNaN(value) {
			missing++
		} else if value != 0 && value != 1 {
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

// fitList takes the most frequent length. Encoding refuses the cells that have another.
func (t *fitter) fitList(f *field, sample []string) decision {
	counts, width := map[int]int{}, 0
	for _, cell := range sample[:min(len(sample), 50)] {
		length, _ := table.List(cell, func(int, float64) {})
		if counts[length]++; length > 0 && (width == 0 || counts[length] > counts[width]) {
			width = length
		}
	}
	if width == 0 {
		return decision{words: "left out: its lists are empty"}
	}
	return decision{column: &Column{Name: f.name, Kind: KindList, Width: width}, words: fmt.Sprintf("list of %d numbers, as they are", width)}
}

func (t *fitter) fitCategories(f *field) (decision, error) {
	// Beyond this many rows, values that still hardly repeat are names.
	const enoughRows = 200_000
	distinct, present := countValues(t.cells[:min(len(t.cells), enoughRows)], enoughRows)
	if distinct == present && present > 1 || distinct > 20 && 2*distinct > present {
		return leaveOut("its values hardly repeat, so it only names the node")
	}
	seen := map[string]struct{}{}
	for node, cell := range t.cells {
		if cell != "" && len(seen) <= maxCategories && t.graph.mayFit(node) {
			seen[norm.NFC.String(cell)] = struct{}{}
		}
	}
	d := decision{column: &Column{Name: f.name}, leak: leakOf(t.leaks, t.cells)}
	switch {
	case len(seen) == 0:
		return leaveOut("training sees none of its values")
	case len(seen) == 1 && !slices.Contains(t.cells, ""):
		return leaveOut("training sees only one value")
	case len(seen) > maxCategories:
		d.column.Kind, d.column.Width = KindHashed, maxCategories
		d.words = fmt.Sprintf("category with more than %d values, hashed into as many features", maxCategories)
	default:
		categories := slices.Sorted(maps.Keys(seen))
		for i, category := range categories {
			categories[i] = strings.Clone(category)
		}
		d.column.Kind, d.column.Width, d.column.Categories = KindCategory, len(seen), categories
		d.words = fmt.Sprintf("category with %d values, one-hot", len(seen))
	}
	return d, nil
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
