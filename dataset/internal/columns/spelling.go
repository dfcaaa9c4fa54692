package columns

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// floatSpelling is a whole number that was held as a float: 12.0 from pandas, 1e+05 from R, 1.2E7 from Spark.
var floatSpelling = regexp.MustCompile(`^-?(\d(\.\d+)?[eE]\+|\d\.\d+E)\d{1,2}$`)

// PlainSpelling returns the one spelling of a value that programs write in several ways. Leading
// zeros and the zeros that end a fraction stay, since 007 and 1.10 may be other codes than 7 and 1.1.
func PlainSpelling(cell string) string {
	const exactInFloat = 1 << 53
	switch cell {
	case "True", "TRUE":
		return "true"
	case "False", "FALSE":
		return "false"
	}
	whole, decimals, _ := strings.Cut(cell, ".")
	if !isWhole(whole) && !strings.Contains(whole, "+") {
		return plainText(cell)
	}
	if isWhole(whole) && decimals != "" && strings.Trim(decimals, "0") == "" {
		return whole
	}
	if strings.ContainsAny(cell, "eE") && floatSpelling.MatchString(cell) {
		if value, _ := table.Plain(cell); max(value, -value) < exactInFloat && value == float64(int64(value)) {
			return strconv.FormatInt(int64(value), 10)
		}
	}
	return plainText(cell)
}

// plainText undoes the differences that nobody sees: decomposed letters, and spaces that do not break.
func plainText(cell string) string { return strings.ReplaceAll(norm.NFC.String(cell), "\u00a0", " ") }

// IsDigits reports whether text is one or more of 0 to 9.
func IsDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func isWhole(text string) bool { return IsDigits(strings.TrimPrefix(text, "-")) }

func isWholeNumber(cell string) bool { return isWhole(PlainSpelling(cell)) }

// numberFormat says how a column writes whole numbers, as a spreadsheet would: "0", "0.0" or "00000".
type numberFormat string

// formatOf returns the format of the cells' whole numbers, or "" if they have none.
func formatOf(cells []string) numberFormat {
	numbers, decimal, digits, padded, even := 0, 0, 0, false, true
	for _, cell := range cells {
		plain := PlainSpelling(cell)
		if !isWhole(plain) {
			continue
		}
		numbers++
		if cell == plain+".0" {
			decimal++
		}
		even = even && (digits == 0 || digits == len(plain))
		padded = padded || len(plain) > 1 && plain[0] == '0'
		digits = len(plain)
	}
	switch {
	case numbers == 0:
		return ""
	case 2*decimal > numbers:
		return "0.0"
	case padded && even:
		return numberFormat(strings.Repeat("0", digits))
	}
	return "0"
}

// apply writes a whole number in the format, and leaves other cells alone.
func (f numberFormat) apply(cell string) string {
	if f == "" {
		return cell
	}
	plain := PlainSpelling(cell)
	switch {
	case !isWhole(plain):
		return cell
	case f == "0.0":
		return plain + ".0"
	case IsDigits(plain):
		return strings.Repeat("0", max(0, len(f)-len(plain))) + plain
	}
	return plain
}

// categoryIndex finds a category however its value is spelt.
type categoryIndex struct {
	places map[string]int
	format numberFormat
}

func newCategoryIndex(categories []string) categoryIndex {
	index := categoryIndex{make(map[string]int, len(categories)), formatOf(categories)}
	for place, category := range categories {
		index.places[PlainSpelling(category)] = place
	}
	// A stored encoding may have two spellings of one value as two categories.
	for place, category := range categories {
		index.places[category] = place
	}
	return index
}

func (x categoryIndex) find(cell string) (place int, found bool) {
	if place, found = x.places[cell]; found {
		return place, true
	}
	if place, found = x.places[PlainSpelling(cell)]; found {
		return place, true
	}
	place, found = x.places[x.format.apply(cell)]
	return place, found
}

// TextKey derives a random stream from text: FNV-1a, then SplitMix64. Stored
// encodings rely on it never changing.
func TextKey(key keyed.Key, text string) keyed.Key {
	hash := uint64(14695981039346656037)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return (key.With(0) ^ keyed.Key(hash)).With(0)
}
