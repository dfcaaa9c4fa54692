package tables

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// placeholderWords stand for no node where the other ids have digits. Among words, they are words.
var placeholderWords = slices.Concat(unknownWords, []string{"", "none", "total", "inf"})

// isPlaceholder takes such a word in any punctuation, punctuation alone, -1, -999 or a spreadsheet's error such as #REF!.
func isPlaceholder(id string) bool {
	if id == "-1" || strings.HasPrefix(id, "-99") && strings.Trim(id[1:], "9") == "" {
		return true
	}
	if strings.HasPrefix(id, "#") && strings.ContainsAny(id[len(id)-1:], "!?") {
		return true
	}
	return !hasDigit(id) && slices.Contains(placeholderWords, table.Fold(id))
}

func hasDigit(id string) bool { return strings.ContainsAny(id, "0123456789") }

// placeholders returns the places of the ids that only say that an edge has no such end.
func placeholders(ids []string, o *Options) (places []int) {
	var words []int
	withDigits, negative := 0, 0
	for place, id := range ids {
		switch {
		case id == "" || !o.trusted() && table.Missing(id):
			places = append(places, place)
		case isPlaceholder(id):
			words = append(words, place)
		case hasDigit(id):
			withDigits++
			if id[0] == '-' {
				negative++
			}
		}
	}
	if o.trusted() || withDigits < handful || negative > 0 || !nearlyAll(withDigits, len(ids)-len(places)-len(words)) {
		return places
	}
	return append(places, words...)
}

// plainNumber returns the usual spelling of a whole number such as 007, 7.0, 1,000 or 1e+05, and any other id as it is.
func plainNumber(id string) string {
	if first, _ := utf8.DecodeRuneInString(id); first >= '０' && first <= '９' {
		return plainNumber(norm.NFKC.String(id))
	}
	if id == "" || id[0] < '0' || id[0] > '9' {
		return id
	}
	whole := id
	if strings.Contains(id, ",") && withThousands.MatchString(id) {
		whole = strings.ReplaceAll(id, ",", "")
	} else if !columns.IsDigits(id) {
		whole = columns.PlainSpelling(id)
	}
	if !columns.IsDigits(whole) {
		return id
	}
	for len(whole) > 1 && whole[0] == '0' {
		whole = whole[1:]
	}
	return whole
}

var (
	withThousands = regexp.MustCompile(`^[1-9][0-9]{0,2}(,[0-9]{3})+$`)
	scientific    = regexp.MustCompile(`^[0-9](?:[.,]([0-9]+))?[eE]\+([0-9]+)$`)
)

// isRounded reports whether an id is a long number that lost its last digits, as 1.29024E+18 did.
func isRounded(id string) bool {
	if !strings.Contains(id, "+") {
		return false
	}
	match := scientific.FindStringSubmatch(id)
	if match == nil {
		return false
	}
	exponent, _ := strconv.Atoi(match[2])
	// R writes 100000 as 1e+05, and loses nothing. A float64 holds 15 digits.
	return exponent > 15 || exponent > len(match[1]) && (match[1] != "" || exponent > 10)
}

// roundedInFull returns an example if many long ids end in zeros, as those do that were floats and are written in full.
func roundedInFull(ids []string) (example string) {
	const beyondFloat = 18 // digits
	long, rounded := 0, 0
	for _, id := range ids {
		if len(id) < beyondFloat || !columns.IsDigits(id) || id[0] == '0' {
			continue
		}
		long++
		if strings.HasSuffix(id, "00") {
			rounded++
			example = id
		}
	}
	if rounded < handful || 4*rounded < long {
		return ""
	}
	return example
}

// headerAmong returns a word that names a column of targets, if it is among ids that have digits.
func (e *edgeTable) headerAmong(ids []string) (name string) {
	names, words := append([]string{e.Names[e.target]}, targetNames...), 0
	for _, id := range ids {
		if hasDigit(id) {
			continue
		}
		words++
		if words > handful || !nearlyAll(len(ids)-words, len(ids)) {
			return ""
		}
		if table.IsNamed(id, names) {
			name = id
		}
	}
	return name
}

const roundedCause = "is a number that a spreadsheet or a float has rounded, so different ids may have become one; " +
	"export the table again with the ids as text"

// checkSpelling refuses ids, taken from the edges alone, that would split one node in two or merge several.
func (e *edgeTable) checkSpelling(index *idIndex, o *Options) error {
	if o.trusted() {
		return nil
	}
	if id := roundedInFull(index.ids); id != "" {
		return e.doubt("many ids end in zeros, so %q seemingly %s", id, roundedCause)
	}
	if id := e.headerAmong(index.ids); id != "" {
		return e.doubt("%q is among its ids, so the header of another table seems to be among its rows; delete that row", id)
	}
	const fewPadded = 2 // 7 and 007 can be two codes, but many such pairs are a column that lost its zeros
	var padded []string
	for _, id := range index.ids {
		if isRounded(id) {
			return e.doubt("the id %q %s", id, roundedCause)
		}
		plain := plainNumber(id)
		if plain == id || index.find(plain) < 0 {
			continue
		}
		pair := fmt.Sprintf("%.60q and %.60q", id, plain)
		padded = append(padded, pair)
		if len(padded) > fewPadded || !columns.IsDigits(id) {
			return e.doubt("the ids %s differ only in how the number is spelt, and would be two nodes; write each id in one way, "+
				"as pandas does for a column of type Int64 or str", pair)
		}
	}
	if padded != nil {
		o.Warnf("%s are taken as two ids, though they differ only in leading zeros", padded[0])
	}
	return e.checkIDCase(index, o)
}

// caseless matches ids in lower case whose case means nothing: e-mail addresses, hexadecimal keys and codes like u-17.
var caseless = regexp.MustCompile(`^(\S+@\S+\.\S+|(0x)?[0-9a-f-]{16,}|[a-z]+[-_]?[0-9]{2,})$`)

// checkIDCase only warns of other ids that differ in letter case alone, as words and titles may well differ so.
func (e *edgeTable) checkIDCase(index *idIndex, o *Options) error {
	var twins []string
	lowered := map[string]string{} // the ids with capitals
	for _, id := range index.ids {
		lower := strings.ToLower(id)
		if lower == id {
			continue
		}
		twin := lowered[lower]
		if index.find(lower) >= 0 {
			twin = lower
		}
		switch {
		case twin == "":
			lowered[lower] = id
		case caseless.MatchString(lower):
			return e.doubt("the ids %.60q and %.60q differ only in letter case, and would be two nodes; write each id in one way", twin, id)
		case twins == nil:
			twins = []string{twin, id}
		}
	}
	if twins != nil {
		o.Warnf("%.60q and %.60q are taken as two ids, though they differ only in letter case", twins[0], twins[1])
	}
	return nil
}
