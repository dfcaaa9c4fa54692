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
	if o.EdgeRows { // each row is an example, whatever its columns say
		return nil
	}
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
			(hasWord(c.name, slices.Concat(outcomeWords, negativeWords)) || s.drawnEvenly(c, marksFalse))
		if denied > 0 && (denied < 1 || truthful < 1) && (plainlyNamed || sampled) {
			return s.doubt("column %q is %q in %.0f%% of the rows, which seems to say that those pairs are not edges; %s",
				c.name, example, 100*denied, wayOut)
		}
	}
	return nil
}

// drawnEvenly reports whether the rows that a column marks have any target as often as another, as sampled pairs do,
// while the other rows have favourites. It compares the chances that two rows have the same target.
func (s *edgeShape) drawnEvenly(c *columnSample, marks func(cell string) bool) bool {
	const enoughMatches = 50
	if len(c.cells) != len(s.to.cells) {
		return false
	}
	marked, others := map[string]float64{}, map[string]float64{}
	var markedRows, otherRows, amongMarked, amongOthers, across float64
	for row, target := range s.to.cells {
		if marks(c.cells[row]) {
			amongMarked += marked[target]
			across += others[target]
			marked[target]++
			markedRows++
		} else {
			amongOthers += others[target]
			across += marked[target]
			others[target]++
			otherRows++
		}
	}
	if amongMarked < enoughMatches || 10*otherRows < markedRows {
		return false
	}
	// Even draws from N targets match with the chance 1/N, among themselves and with any other rows.
	even, mixed := amongMarked/(markedRows*markedRows/2), across/(markedRows*otherRows)
	isEven := even*float64(len(marked)) < 1.2 && max(even/mixed, mixed/even) < 1.3
	return isEven && amongOthers/(otherRows*otherRows/2) > 2*even
}

// truthOf returns 1 for true, 0 for false and -1 for anything else.
func truthOf(cell string) int {
	if truth, ok := columns.ParseBoolean(strings.TrimSuffix(cell, ".0")); ok {
		return truth
	}
	return -1
}
