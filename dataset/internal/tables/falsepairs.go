package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// pairWords make up the name of a column that says whether a pair is an edge at all.
// Others, such as is_fraud, describe an edge.
var pairWords = strings.Fields(`is has are label y class target link edge match interaction interacts related positive pair
	friend clicked click weight value present observed sample`)

// truthWords say so within any name.
var truthWords = strings.Fields("exist connected linked real true truth")

func namesTruth(name string) bool {
	words := wordsOf(name)
	describes := slices.ContainsFunc(words, func(word string) bool { return !isAmong(word, pairWords) })
	return len(words) > 0 && !describes || hasWord(name, truthWords)
}

// checkPairsAreTrue refuses pairs that are listed as examples of what is no edge.
func (s *edgeShape) checkPairsAreTrue() error {
	bare := s.anonymous() && len(s.unused) == 1 && s.rows >= enoughRows
	for i := range s.unused {
		c := &s.unused[i]
		if c.distinct > 2 || !bare && !namesTruth(c.name) {
			continue
		}
		const denial = "column %q is %q in %.0f%% of the rows, which seems to say that those pairs are not edges; %s"
		truthful, _ := c.share(func(cell string) bool { return truthOf(cell) >= 0 })
		denied, example := c.share(func(cell string) bool { return truthOf(cell) == 0 })
		if truthful == 1 && denied > 0 && denied < 1 {
			return s.doubt(denial, c.name, example, 100*denied, fmt.Sprintf("pass --weight-column %q to leave them out", c.name))
		}
		denied, example = c.share(func(cell string) bool { return cell == "-1" || table.IsNamed(cell, []string{"neg", "negative"}) })
		if denied > 0 && hasWord(c.name, []string{"label", "y", "sample"}) {
			return s.doubt(denial, c.name, example, 100*denied, "delete them")
		}
	}
	return nil
}

// truthOf returns 1 for true, 0 for false and -1 for anything else.
func truthOf(cell string) int {
	if truth, ok := columns.ParseBoolean(strings.TrimSuffix(cell, ".0")); ok {
		return truth
	}
	return -1
}
