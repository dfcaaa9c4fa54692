package table

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// The rows from which a layout is worked out.
const (
	minSampleLines = 20
	maxSampleRows  = 500
)

// Hints are what a text file does not say of itself: its encoding, and how to tell a header from a first row of data.
type Hints struct {
	// Encoding is a name such as "windows-1252", or empty for UTF-8.
	Encoding string
	// Names are cells that only a header would hold.
	Names []string
	// KnownID, if set, says whether a cell is a node's id. Rows of data hold two.
	KnownID func(cell string) bool
	// Memory, if set, is read in place of the file.
	Memory *Memory
	// TwinColumns lets the first two columns have one name, as the ends of an edge may. The second gets ".1" after it.
	TwinColumns bool
	// Tags names a column whose lists, in Parquet, are to become JSON: an empty one is then not null, and an item may hold a comma.
	Tags string
	// Ragged is a clause for the error about a row of another width, unless the first row has one of Names.
	Ragged string
	// LikelyHeaded says that a first row is a header even if the rows below are as much text as it is.
	LikelyHeaded bool

	likelyBare bool // the file follows one without a header, so only a name or a type can show that it has one
}

var errNoRows = errors.New("has no rows")

type record struct {
	cells []string
	end   int // the offset after it
}

// findLayout sets the delimiter, the names and the notation from the start of
// a file, and returns the offset of the first row.
func (t *Table) findLayout(start string, hints Hints) (int, error) {
	if before, _, found := strings.Cut(start, "\x00"); found {
		return 0, t.Errorf(1+strings.Count(before, "\n"), "it has a zero byte, so the file is binary, damaged, or UTF-16 without a byte order mark; save it as CSV UTF-8")
	}
	names := map[string]bool{}
	for _, name := range hints.Names {
		if _, numeric := Plain(name); !numeric && Fold(name) != "" {
			names[Fold(name)] = true
		}
	}
	named := func(cells []string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return names[Fold(cell)] })
	}
	all, width := t.findDelimiter(start, named)
	var comment *record // the last one above the rows, which may be their header
	var rows []record
	for i, r := range all {
		if !isComment(r.cells, width) {
			rows = append(rows, r)
		} else if len(rows) == 0 {
			comment = &all[i]
		}
	}
	if len(rows) == 0 {
		return 0, fault.Inputf("%s %w", t.Path, errNoRows)
	}
	t.Notation = findNotation(rows, t.delimiter)
	if !named(rows[0].cells) {
		t.ragged = hints.Ragged
	}

	knownIDs := func(cells []string) int {
		if hints.KnownID == nil {
			return 0
		}
		return len(cells) - len(slices.DeleteFunc(slices.Clone(cells), hints.KnownID))
	}
	isHeader := func(i int) bool {
		cells := rows[i].cells
		if t.numbersColumns(cells, rows[i+1:]) {
			return true
		}
		if hints.KnownID != nil {
			known := knownIDs(cells)
			return known < 2 && named(cells) || known == 0 && !hints.likelyBare && !slices.ContainsFunc(cells, t.typed)
		}
		if hints.LikelyHeaded && !hints.likelyBare && (!slices.ContainsFunc(cells, t.typed) || slices.ContainsFunc(cells, NamesCode)) {
			return true
		}
		return named(cells) || t.differsInType(cells, rows[i+1:]) ||
			!hints.likelyBare && !slices.ContainsFunc(cells, t.typed) && standsAlone(cells, rows[i+1:])
	}
	// A title leaves most of its row empty. It is only skipped above a header.
	first := slices.IndexFunc(rows, func(r record) bool {
		return len(r.cells) == width && (2*filled(r.cells) > width || named(r.cells))
	})
	if first >= 0 && first+1 < len(rows) && !named(rows[first].cells) && named(rows[first+1].cells) && filled(rows[first].cells) < width {
		first++ // merged cells above the header group its columns
	}
	for _, i := range []int{max(first, 0), 0} {
		if isHeader(i) && (len(rows[i].cells) >= width || named(rows[i].cells)) {
			if cells := rows[i].cells; width > 2 && filled(cells[1:]) == 0 && !named(cells) {
				return 0, t.Errorf(strings.Count(start[:rows[i].end], "\n"), "%.60q looks like a title, but no header follows it; delete it, or add one", cells[0])
			}
			if cells := rows[i].cells; hints.TwinColumns && len(cells) > 1 && cells[0] == cells[1] {
				cells[1] += ".1"
			}
			t.TitleRows, t.namesAreIDs = i, knownIDs(rows[i].cells) >= 2
			return rows[i].end, t.nameByHeader(rows[i].cells)
		}
	}
	if comment != nil {
		cells := slices.Clone(comment.cells)
		if cells[0] = strings.TrimLeft(cells[0], "#% "); cells[0] == "" && len(cells) > width {
			cells = cells[1:]
		}
		if len(cells) == width && named(cells) {
			return comment.end, t.nameByHeader(cells)
		}
	}
	return 0, t.nameByPosition(width)
}

// findDelimiter picks the one that gives the most rows the same width, and
// returns the sample's records with that width. White space is the last resort,
// since cells may hold it.
func (t *Table) findDelimiter(start string, named func([]string) bool) (records []record, width int) {
	best := 0.0
	for _, delimiter := range []byte("\t;,|") {
		if strings.IndexByte(start, delimiter) < 0 {
			continue
		}
		tried := sample(start, delimiter)
		common, share := commonWidth(tried)
		if common > 1 && slices.ContainsFunc(tried, func(r record) bool { return len(r.cells) == common && named(r.cells) }) {
			share++
		}
		if common > 1 && share > best {
			t.delimiter, records, width, best = delimiter, tried, common, share
		}
	}
	if best > 0.5 {
		return records, width
	}
	if best == 0 {
		t.delimiter, records, width = ',', sample(start, ','), 1
		if len(records) == 0 || named(records[0].cells) {
			return records, width
		}
	}
	spaced := sample(start, ' ')
	if common, share := commonWidth(spaced); common > 1 && share > best {
		t.delimiter, records, width = ' ', spaced, common
	}
	return records, width
}

// sample returns the first records that are not empty.
func sample(start string, delimiter byte) []record {
	reader := newCSVReader(start, delimiter)
	reader.LazyQuotes = true
	var records []record
	for len(records) < maxSampleRows {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		for i, cell := range cells {
			cells[i] = trim(cell)
		}
		if last := len(cells) - 1; delimiter == ' ' && cells[last] == "" {
			cells = cells[:last]
		}
		if filled(cells) > 0 {
			records = append(records, record{cells, int(reader.InputOffset())})
		}
	}
	return records
}

// commonWidth returns the most frequent width, the larger of equals, and its
// share of the records. What may be a comment hardly counts.
func commonWidth(records []record) (width int, share float64) {
	votes, total := map[int]float64{}, 0.0
	for _, r := range records {
		vote := 1.0
		if isComment(r.cells, -1) {
			vote = 0.5 / maxSampleRows
		}
		n := len(r.cells)
		votes[n] += vote
		total += vote
		if votes[n] > votes[width] || votes[n] == votes[width] && n > width {
			width = n
		}
	}
	return width, votes[width] / total
}

func (t *Table) typed(cell string) bool {
	_, err := t.Notation.Number(cell)
	return err != ErrNotNumber || IsDate(cell) //nolint:errorlint // never wrapped
}

// differsInType reports whether the cells above columns of numbers or dates are all text.
func (t *Table) differsInType(cells []string, below []record) bool {
	differs := false
	for column, cell := range cells {
		typed, present := 0, 0
		for _, r := range below {
			if column < len(r.cells) && !Missing(r.cells[column]) {
				present++
				if t.typed(r.cells[column]) {
					typed++
				}
			}
		}
		if 2*typed > present && !Missing(cell) {
			if t.typed(cell) {
				return false
			}
			differs = true
		}
	}
	return differs
}

// numbersColumns reports whether cells are pandas' names for columns that have none: 0, 1 and so on, after an empty
// cell for the index, or above text.
func (t *Table) numbersColumns(cells []string, below []record) bool {
	indexed := cells[0] == ""
	if indexed {
		cells = cells[1:]
	}
	for column, cell := range cells {
		if cell != strconv.Itoa(column) {
			return false
		}
	}
	if len(cells) < 2 || len(below) == 0 {
		return false
	}
	return indexed || !slices.ContainsFunc(below, func(r record) bool { return t.typed(r.cells[0]) })
}

// standsAlone reports whether no cell recurs below, though some column repeats its values.
func standsAlone(cells []string, below []record) bool {
	repeats := false
	for column, cell := range cells {
		values := map[string]bool{}
		for _, r := range below {
			if column < len(r.cells) {
				values[r.cells[column]] = true
			}
		}
		if values[cell] && cell != "" {
			return false
		}
		repeats = repeats || 2*len(values) <= len(below)
	}
	return repeats
}

func (t *Table) nameByPosition(width int) error {
	if width > MaxColumns {
		return fault.Inputf("%s has %d columns, more than the limit of %d", t.Path, width, MaxColumns)
	}
	t.Names = make([]string, width)
	for column := range t.Names {
		t.Names[column] = strconv.Itoa(column + 1)
	}
	return nil
}

func (t *Table) nameByHeader(cells []string) error {
	for len(cells) > 1 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if err := t.nameByPosition(len(cells)); err != nil {
		return err
	}
	t.Headed = true
	seen := map[string]bool{}
	for column, name := range cells {
		if seen[name] && name != "" {
			return fault.Inputf("%s has two columns named %q; rename one", t.Path, name)
		}
		seen[name], t.Names[column] = true, strings.Clone(name)
	}
	return nil
}
