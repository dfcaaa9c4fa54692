package report

import (
	"fmt"
	"strconv"

	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

func (r *Run) recommendSection() section {
	s, about := section{Title: "Recommendations"}, r.Summary.Recommend
	if about == nil {
		return s
	}
	s.Text = fmt.Sprintf("A score is that of the spectral projection of rank %d, plus %.2g times the learned term and %.2g times "+
		"the log of the target's pairs. The lists of the %s sources hold %s of the %s targets.",
		about.Rank, about.Learned, about.Popularity, count(about.Sources), units.Percent(about.Coverage), count(about.Targets))
	if about.TestPairs == 0 {
		return s
	}
	s.Text += " A test pair is found if its target is in its source's list."
	s.addPairGroups("target", about.ByTarget)
	s.addPairGroups("source", about.BySource)
	return s
}

// addPairGroups shows the test pairs by how many known ones one of their ends has.
func (s *section) addPairGroups(end string, groups []runfolder.PairGroup) {
	known := fmt.Sprintf("known pairs of the %s", end)
	c := chart{Title: fmt.Sprintf("Test pairs found (%%), by their %s", end), Span: half, kind: bars, xLabel: known + ", at least"}
	t := table{Caption: "Test pairs found, by their " + end, Header: []string{known, "test pairs"}, Folded: true}
	for _, g := range groups {
		span := count(g.Least)
		if g.Most > g.Least {
			span += " to " + count(g.Most)
		}
		c.xNames = append(c.xNames, strconv.Itoa(g.Least))
		t.add(span, count(g.Pairs))
	}
	add := func(name string, tint colour, found func(runfolder.PairGroup) int) {
		share := func(g runfolder.PairGroup) float64 { return float64(found(g)) / float64(max(g.Pairs, 1)) }
		c.Series = append(c.Series, column(name, tint, groups, func(g runfolder.PairGroup) float64 { return 100 * share(g) }))
		t.Header = append(t.Header, name)
		for row, g := range groups {
			t.Rows[row] = append(t.Rows[row], cell{Text: units.Percent(share(g))})
		}
	}
	add("teacher", blue, func(g runfolder.PairGroup) int { return g.Teacher })
	add("spectral", slate, func(g runfolder.PairGroup) int { return g.Spectral })
	add("popularity", grey, func(g runfolder.PairGroup) int { return g.Popularity })
	s.Charts, s.Tables = append(s.Charts, c), append(s.Tables, t)
}
