package columns

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// word matches a label whose letter case means nothing, unlike that of a code such as AA or Aa.
var word = regexp.MustCompile(`\pL{4}|^(?i:yes|no)$`)

// LabelKey is equal for the spellings of one class or tag: 1 and 1.0, gold and GOLD, >50K and >50K. with a full stop.
func LabelKey(label string) string {
	key := PlainSpelling(norm.NFKC.String(label))
	key = cmp.Or(strings.TrimSuffix(key, "."), key)
	if word.MatchString(key) {
		return strings.ToLower(key)
	}
	return key
}
