package columns

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/internal/graph"
)

var (
	// word matches a label whose letter case means nothing, unlike that of a code such as AA or Aa.
	word = regexp.MustCompile(`\pL{4}|^(?i:yes|no)$`)
	// quoted matches text as Python prints it, or its bytes.
	quoted    = regexp.MustCompile(`^b?'(.+)'$`)
	invisible = regexp.MustCompile(`\p{Cf}`)
	wordBreak = regexp.MustCompile(`(\pL)[ _-]+(\pL)`)
)

// LabelKey is equal for the spellings of one class or tag: 1 and 1.0, gold, 'gold' and GOLD, at_risk and At risk.
func LabelKey(label string) string {
	key := invisible.ReplaceAllString(norm.NFKC.String(label), "")
	key = PlainSpelling(quoted.ReplaceAllString(key, "$1"))
	key = cmp.Or(strings.TrimSuffix(key, "."), key)
	if word.MatchString(key) {
		return strings.ToLower(wordBreak.ReplaceAllString(key, "$1 $2"))
	}
	return key
}

// NumberLabels returns the place of each name among the known ones, or Unlabelled, and those that have none.
func NumberLabels(known, names []string) (numbers []int32, unknown []string) {
	index := map[string]int32{}
	for label, name := range known {
		index[LabelKey(name)] = int32(label)
	}
	for _, name := range names {
		number, found := index[LabelKey(name)]
		if !found {
			number, unknown = graph.Unlabelled, append(unknown, name)
		}
		numbers = append(numbers, number)
	}
	return numbers, unknown
}
