package spreadsheet

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// Ranking is a table of each source's best targets.
type Ranking struct {
	table *csv.Writer
	kinds bool
}

// NewRanking begins one. With kinds, the ids that it is given are KIND:ID, and it writes them without the kind.
func NewRanking(w io.Writer, kinds bool) *Ranking {
	r := &Ranking{csv.NewWriter(w), kinds}
	_ = r.table.Write([]string{"source", "rank", "target", "score"}) // Flush reports a failure
	return r
}

// Add writes the target at an index of a source's list.
func (r *Ranking) Add(source string, index int, target string, score float32) {
	_, source = graph.SplitID(source, r.kinds)
	_, target = graph.SplitID(target, r.kinds)
	_ = r.table.Write([]string{SafeCell(source), strconv.Itoa(index + 1), SafeCell(target), Number(score)})
}

// Flush returns the first failure to write.
func (r *Ranking) Flush() error {
	r.table.Flush()
	return r.table.Error()
}
