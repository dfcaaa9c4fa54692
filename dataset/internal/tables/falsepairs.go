package tables

import (
	"fmt"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// truthNames are those of a column that says whether a pair is an edge at all. Others, such as is_fraud, describe an edge.
var truthNames = strings.Fields(`label labels y class target truth groundTruth link linked isLink isLinked hasLink edge isEdge hasEdge
	exists edgeExists linkExists connected isConnected match isMatch interaction interacts related isRelated positive isPositive
	real isReal isFriend areFriends friends clicked click edgeLabel weight value`)

// truthWords say so within a longer name.
var truthWords = strings.Fields("exist connected linked real true truth")

// checkPairsAreTrue refuses pairs that are listed as examples of what is no edge.
func (s *edgeShape) checkPairsAreTrue() error {
	bare := s.anonymous() && len(s.unused) == 1 && s.rows >= enoughRows
	for i := range s.unused {
		c := &s.unused[i]
		if c.distinct > 2 || !bare && !table.IsNamed(c.name, truthNames) && !hasWord(c.name, truthWords) {
			continue
		}
		const denial = "column %q is %q in %.0f%% of the rows, which seems to say that those pairs are not edges; %s"
		truthful, _ := c.share(func(cell string) bool { return truthOf(cell) >= 0 })
		denied, example := c.share(func(cell string) bool { return truthOf(cell) == 0 })
		if truthful == 1 && denied > 0 && denied < 1 {
			return s.doubt(denial, c.name, example, 100*denied, fmt.Sprintf("pass --weight-column %q to leave them out", c.name))
		}
		denied, example = c.share(func(cell string) bool { return cell == "-1" || table.IsNamed(cell, []string{"neg", "negative"}) })
		if denied > 0 && table.IsNamed(c.name, []string{"label", "y"}) {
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
