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

// Outcomes and negatives may mark sampled pairs, but also lost games or bad ratings, which are edges.
var (
	outcomeWords  = strings.Fields("outcome result response pos")
	negativeWords = strings.Fields("neg negative fake false")
)

func namesTruth(name string) bool {
	words := wordsOf(name)
	describes := slices.ContainsFunc(words, func(word string) bool { return !isAmong(word, pairWords) })
	return len(words) > 0 && !describes || hasWord(name, truthWords)
}

// checkPairsAreTrue refuses pairs that are listed as examples of what is no edge.
func (s *edgeShape) checkPairsAreTrue(o *Options) error {
	bare := s.anonymous() && len(s.unused) == 1 && s.rows >= enoughRows
	for i := range s.unused {
		c := &s.unused[i]
		if c.distinct > 2 {
			continue
		}
		truthful, _ := c.share(func(cell string) bool { return truthOf(cell) >= 0 })
		marksFalse := func(cell string) bool { return truthOf(cell) == 0 }
		wayOut := fmt.Sprintf("pass --weight-column %q to leave them out", c.name)
		plainlyNamed := bare || namesTruth(c.name)
		switch {
		case truthful < 1:
			marksFalse = func(cell string) bool { return cell == "-1" || table.IsNamed(cell, []string{"neg", "negative"}) }
			wayOut, plainlyNamed = "delete them", plainlyNamed && hasWord(c.name, []string{"label", "y", "sample"})
		case hasWord(c.name, negativeWords):
			marksFalse = func(cell string) bool { return truthOf(cell) == 1 }
			wayOut, plainlyNamed = "delete them", false
		}
		denied, example := c.share(marksFalse)
		// Whoever samples false pairs does so to predict links, and draws at least one for each true pair.
		sampled := o.LabelsOptional && s.rows >= enoughRows && denied >= 0.4 &&
			hasWord(c.name, slices.Concat(outcomeWords, negativeWords))
		if denied > 0 && (denied < 1 || truthful < 1) && (plainlyNamed || sampled) {
			return s.doubt("column %q is %q in %.0f%% of the rows, which seems to say that those pairs are not edges; %s",
				c.name, example, 100*denied, wayOut)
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
