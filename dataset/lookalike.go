package dataset

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// Ids are matched byte for byte. These are the ways in which two programs come to spell one differently.
var respellings = []struct {
	cause  string
	common func(id string) string
}{
	{"Unicode normalisation (NFC in one, NFD in the other)", norm.NFC.String},
	{"letter case", strings.ToLower},
	{"leading zeros or a decimal point", func(id string) string {
		if whole := strings.TrimSuffix(id, ".0"); id != "" && strings.Trim(whole, "0123456789") == "" {
			return "0" + strings.TrimLeft(whole, "0")
		}
		return id
	}},
}

// Lookalike returns a clause that explains why an id is not among those that it seems to be, or "".
func Lookalike(id string, known []string) string {
	for _, r := range respellings {
		common := r.common(id)
		if at := slices.IndexFunc(known, func(other string) bool { return r.common(other) == common }); at >= 0 {
			return fmt.Sprintf("; %+.60q and the node %+.60q differ only in %s", id, known[at], r.cause)
		}
	}
	return ""
}

// noteOddNames points at ids or classes that look the same but are not, and at
// those that CSV output cannot hold as they are.
func noteOddNames(what string, names []string, o *Options) {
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
		o.warnf("%+.60q and %+.60q are taken as two %s, though they differ only in %s", names[at], composed[names[at]], what, respellings[0].cause)
	}
	if len(formulas) > 0 {
		o.notef("a spreadsheet would run the %s %s, so CSV output has an apostrophe before each", what, listNames(formulas))
	}
}
