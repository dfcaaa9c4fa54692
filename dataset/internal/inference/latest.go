package inference

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// latestWords begin the names of keys that are written again with each new row.
var latestWords = vocabularyOf("last latest newest most recent current final")

// leaveOutKeysToLatest drops keys such as last_order_id in users. The row that one names is hidden until its time,
// but that it can be seen tells that no other will follow.
func (p *Proposal) leaveOutKeysToLatest() {
	for _, t := range p.used() {
		if t.labelled || t.given[foreignKeysField] {
			continue
		}
		t.links = slices.DeleteFunc(t.links, func(l link) bool {
			c := l.from
			rewritten := len(c.stem) > 1 && latestWords.has(c.stem[0]) && !slices.Contains(t.kept, c) && l.to.isEvent() && l.mayPointAhead()
			if rewritten {
				c.leaveOut("it names the latest row of %s, which tells the future"+keepRemedy, l.to.Name)
			}
			return rewritten
		})
	}
}

// mayPointAhead reports whether a key names dated rows that are not surely older than its own.
func (l link) mayPointAhead() bool {
	own, named := l.from.table.time, l.to.time
	if own == nil || named == nil {
		return named != nil
	}
	var owns, others []string
	for row := 0; row < own.Sheet.Rows() && len(owns) < len(l.from.sample); row++ {
		if parent := l.key.index.Find(l.from.Cell(row)); parent >= 0 && !table.Missing(own.Cell(row)) {
			owns, others = append(owns, own.Cell(row)), append(others, named.Cell(int(parent)))
		}
	}
	return !own.dates && !own.stamped(true) || laterCells(others, owns, 0) > fewRows
}
