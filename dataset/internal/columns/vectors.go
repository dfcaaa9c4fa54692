package columns

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

const (
	// vectorSample is the number of cells that decide whether a column holds vectors, and how long they are.
	vectorSample = 50
	// longVector whole numbers are more than a telephone number or a date has.
	longVector = 6
)

// IsList reports whether a cell is a list of numbers in brackets, which can be nothing else.
func IsList(cell string) bool {
	if !strings.HasPrefix(cell, "[") && !strings.HasPrefix(cell, "{") || strings.ContainsAny(cell, `'"`) {
		return false
	}
	return readsAsList(cell)
}

func readsAsList(cell string) bool {
	_, err := table.List(cell, func(int, float64) {})
	return err == nil
}

var (
	// leadingZero marks the groups of a code, such as 06 12 34 56 78 or +44 20 7946.
	leadingZero = regexp.MustCompile(`^\+|(^|[ ;|(])0\d`)
	// numberInText is a number that no letter or further point touches.
	numberInText = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// vectorShape is what some cells show when they are read as lists of numbers.
type vectorShape struct {
	cells, lists, bracketed int
	lengths                 map[int]int
	width                   int  // the commonest length other than 0
	measured                bool // some number is a fraction or negative, so no code
	spaced                  bool // only white space lies between the numbers
}

func shapeOf(sample []string) vectorShape {
	s := vectorShape{cells: len(sample), lengths: map[int]int{}, spaced: true}
	for _, cell := range sample {
		measured := false
		length, err := table.List(cell, func(_ int, x float64) { measured = measured || x < 0 || x != math.Trunc(x) })
		_, single := table.Plain(cell)
		switch {
		case IsList(cell):
			s.bracketed++
		case err != nil || single || !measured && leadingZero.MatchString(cell):
			continue
		}
		s.lists++
		s.lengths[length]++
		s.measured = s.measured || measured
		s.spaced = s.spaced && !strings.ContainsAny(cell, ",;|")
		if length > 0 && (s.width == 0 || s.lengths[length] > s.lengths[s.width]) {
			s.width = length
		}
	}
	return s
}

// fitVectors decides a column of vectors, and reports whether it is one. Few whole numbers
// without brackets, such as 3;17, are tags if they repeat: as categories they lose nothing.
func (t *fitter) fitVectors(f *Field, sample []string) (d Decision, found bool, err error) {
	sample = thin(sample, vectorSample)
	shape := shapeOf(sample)
	even := 10*shape.lengths[shape.width] >= 9*shape.lists
	switch {
	case 2*shape.bracketed >= shape.cells:
	case 2*shape.lists < shape.cells:
		err = t.refuseUnreadVectors(f, sample)
		return Decision{}, err != nil, err
	case even && (shape.measured || shape.width >= longVector):
	case shape.spaced && !shape.measured && shape.width < longVector, !hardlyRepeats(t.known):
		return Decision{}, false, nil
	}
	if shape.width == 0 {
		return leaveOut("its lists are empty"), true, nil
	}
	// Encoding refuses the cells of another length.
	column := &Column{Name: f.Name, Kind: KindList, Width: shape.width}
	return Decision{Column: column, Words: fmt.Sprintf("list of %d numbers", shape.width)}, true, nil
}

// refuseUnreadVectors refuses a column that is mostly numbers, in a form that table.List does not read.
func (t *fitter) refuseUnreadVectors(f *Field, sample []string) error {
	vectors := slices.DeleteFunc(slices.Clone(sample), func(cell string) bool { return !resemblesVector(cell) })
	if 2*len(vectors) < len(sample) || !hardlyRepeats(t.known) && !slices.ContainsFunc(vectors, table.CutShort) {
		return nil
	}
	for _, cell := range vectors {
		_, err := table.List(cell, func(int, float64) {})
		if err == nil {
			continue
		}
		if !errors.Is(err, table.ErrCutShort) {
			err = fmt.Errorf("looks like a vector, but %w; write it so, with every number", err)
		}
		return f.Errorf(slices.Index(t.cells, cell), "%v, or pass --ignore-columns %q", err, f.Name)
	}
	return nil
}

// resemblesVector reports whether a cell is mostly numbers, and more of them than a date, an address or a code has.
func resemblesVector(cell string) bool {
	numbers, fractions, size := 0, 0, 0
	for word := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;:|/=()[]{}<>'\"", r) }) {
		if word = strings.TrimRight(word, ".…"); !numberInText.MatchString(word) {
			size += len(word)
			continue
		}
		numbers++
		if strings.Contains(word, ".") {
			fractions++
		}
	}
	const lettersPerNumber = 6
	bracketed := strings.ContainsAny(cell, "[{")
	enough := fractions >= 3 || numbers >= 2*longVector && !leadingZero.MatchString(cell) ||
		bracketed && (fractions > 0 || numbers >= 3)
	// An object with named members is a record, of which only some may be numbers.
	return enough && size <= lettersPerNumber*numbers && !record.MatchString(cell)
}

var record = regexp.MustCompile(`^\{\s*["']?\pL[^\[]*$`)

// thin returns at most count cells, from all over.
func thin(cells []string, count int) []string {
	var kept []string
	for stretch := range slices.Chunk(cells, len(cells)/count+1) {
		kept = append(kept, stretch[0])
	}
	return kept
}
