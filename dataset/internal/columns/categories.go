package columns

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// maxCategories are one-hot. More are hashed into as many features.
const maxCategories = 256

func (t *fitter) fitCategories(f *Field, sample []string) Decision {
	if hardlyRepeats(t.known) {
		if onlyNames(f.Name, sample) {
			return leaveOut("its values hardly repeat, so it only names the " + graph.Noun(t.nodes.OfRows))
		}
		return loseSignal(fmt.Sprintf("its values, such as %.40q, hardly repeat and are no numbers, dates, words or vectors", sample[0]),
			"If they tell something, give that as numbers, categories or a vector")
	}
	gap := gapWord(t.known)
	seen := t.distinctValues(gap)
	d := Decision{Column: &Column{Name: f.Name}, Leak: leakOf(t.leaks, t.cells)}
	switch {
	case len(seen) == 0:
		return loseSignal("training sees none of its values", fillForTraining)
	case len(seen) == 1 && gap == "" && !slices.Contains(t.known, ""):
		if distinct, _ := CountValues(t.cells, 1); distinct == 1 {
			return leaveOut("training sees only one value")
		}
		return loseSignal("training sees only one of its values", fillForTraining)
	case len(seen) > maxCategories:
		d.Column.Kind, d.Column.Width = KindHashed, maxCategories
		d.Column.Format, d.Column.Gap = string(formatOf(sample)), strings.Clone(gap)
		d.Words = fmt.Sprintf("category with more than %d values, hashed into as many features", maxCategories)
	default:
		d.Column.Kind, d.Column.Width, d.Column.Categories = KindCategory, len(seen), seen
		d.Words = fmt.Sprintf("category with %d values, one-hot", len(seen))
	}
	return d
}

const fillForTraining = "If it tells something, let training nodes have its values too"

// distinctValues returns one spelling of each value that training sees, in byte order. It stops beyond maxCategories.
func (t *fitter) distinctValues(gap string) []string {
	met, spellings := map[string]bool{"": true, gap: true}, map[string]string{}
	for node, cell := range t.cells {
		if met[cell] || !t.nodes.MayFit(node) {
			continue
		}
		met[cell] = true
		spelling := strings.Clone(norm.NFC.String(cell))
		value := PlainSpelling(spelling)
		if other, known := spellings[value]; !known || spelling < other {
			spellings[value] = spelling
		}
		if len(spellings) > maxCategories {
			break
		}
	}
	return slices.Sorted(maps.Values(spellings))
}

// gapWord returns the word, such as NA or NULL, that a column has instead of empty cells, or "".
// If it is a name after all, nothing is lost: no other value is all zeros.
func gapWord(cells []string) (word string) {
	for _, cell := range cells {
		if !table.Missing(cell) || cell == "None" {
			continue
		}
		if cell == "" || word != "" && cell != word {
			return ""
		}
		word = cell
	}
	return word
}

func hardlyRepeats(cells []string) bool {
	// Beyond this many rows, values that still hardly repeat are names.
	const enoughRows, fewValues = 200_000, 20
	present := slices.DeleteFunc(slices.Clone(cells[:min(len(cells), enoughRows)]), table.Missing)
	distinct, _ := CountValues(present, enoughRows)
	return distinct == len(present) && distinct > 1 || distinct > fewValues && 2*distinct > len(present)
}

// identifier is a key such as u17 or a UUID, an address on the net, or a person's name.
var identifier = regexp.MustCompile(
	`^(\pL[\pL\d_.-]{0,39}|[0-9a-fA-F-]{32,40}|[^\s@]+@\S+\.\pL+|https?://\S+|\p{Lu}[\pL.'-]*( \p{Lu}[\pL.'-]*){1,3}|\p{Lu}\pL* \d+)$`)

// onlyNames reports whether a column whose values hardly repeat surely tells no more than which node a row is.
func onlyNames(name string, sample []string) bool {
	words := 0
	for _, cell := range sample {
		words += len(strings.Fields(cell))
	}
	distinct, _ := CountValues(sample, len(sample))
	switch {
	case words >= sentenceWords*len(sample):
		return false
	case table.NamesTitle(name):
		return true
	case 10*distinct < 9*len(sample): // nodes that share a value have something in common
		return false
	}
	return table.NamesCode(name) || table.NamesSerial(name) || table.NamesRowNumber(name) || Most(sample, identifier.MatchString)
}

// holdsCodes reports whether whole numbers name things rather than measure them.
func holdsCodes(name string, sample []string) bool {
	// codeDigits is the length from which a whole number is no amount and no time in milliseconds.
	const codeDigits = 14
	if table.NamesCode(name) { // postcodes may have letters
		return !slices.ContainsFunc(sample, IsFraction)
	}
	long := 0
	for _, cell := range sample {
		if cell = PlainSpelling(cell); !IsDigits(cell) {
			return false
		}
		if len(cell) >= codeDigits || len(cell) > 2 && cell[0] == '0' {
			long++
		}
	}
	if table.NamesRowNumber(name) || table.NamesSerial(name) {
		if distinct, _ := CountValues(sample, len(sample)); distinct == len(sample) {
			return true
		}
	}
	return 2*long > len(sample)
}
