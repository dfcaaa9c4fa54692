package tables

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// Ids are matched byte for byte. These are the ways in which two programs come to spell one differently.
var respellings = []struct {
	cause  string
	common func(id string) string
}{
	{"Unicode normalisation (NFC in one, NFD in the other)", norm.NFC.String},
	{"letter case", strings.ToLower},
	{"marks between thousands", withoutThousandsMarks},
	{"leading zeros or a decimal point", plainNumber},
	{"a leading + or @", func(id string) string { return strings.TrimLeft(id, "+@") }},
}

var groupedDigits = regexp.MustCompile(`^[1-9][0-9]{0,2}([,.'\p{Zs}][0-9]{3})+$`)

func withoutThousandsMarks(id string) string {
	if columns.IsDigits(id) || !groupedDigits.MatchString(id) {
		return id
	}
	return strings.Join(strings.FieldsFunc(id, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}

// Lookalike returns a clause that explains why an id is not among those that it seems to be, or "".
func Lookalike(id string, known []string) string { return lookalikes([]string{id}, known) }

// lookalikes returns such a clause if it explains a fair share of some ids. A few among many may be chance.
func lookalikes(ids, known []string) string {
	ids = slices.DeleteFunc(slices.Clone(ids), table.Missing)
	for _, r := range respellings {
		unexplained := map[string]string{}
		for _, id := range ids {
			unexplained[r.common(id)] = id
		}
		clause, count := "", len(unexplained)
		for _, other := range known {
			common := r.common(other)
			id, found := unexplained[common]
			if !found || id == other {
				continue
			}
			delete(unexplained, common)
			clause = cmp.Or(clause, fmt.Sprintf("; %+.60q and the node %+.60q differ only in %s", id, other, r.cause))
			if 5*(count-len(unexplained)) >= count {
				return clause
			}
		}
	}
	return ""
}

// NoteOddNames points at ids or classes that look the same but are not, and at
// those that CSV output cannot hold as they are.
func NoteOddNames(what string, names []string, o *Options) {
	composed := map[string]string{}
	var formulas []string
	for _, name := range names {
		if norm.NFC.QuickSpanString(name) < len(name) && !norm.NFC.IsNormalString(name) {
			composed[norm.NFC.String(name)] = name
		}
		if spreadsheet.SafeCell(name) != name {
			formulas = append(formulas, name)
		}
	}
	if at := slices.IndexFunc(names, func(name string) bool { return composed[name] != "" }); at >= 0 {
		o.Warnf("%+.60q and %+.60q are taken as two %s, though they differ only in %s",
			names[at], composed[names[at]], what, respellings[0].cause)
	}
	if len(formulas) > 0 {
		o.Notef("a spreadsheet would run the %s %s, so CSV output has an apostrophe before each", what, table.ListNames(formulas))
	}
}
