package tables

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// The ends of an edge, as indices.
const (
	sourceEnd = iota
	targetEnd
)

// survey is what a first pass over the edges finds: which ids there are, in order of appearance, and at which ends.
type survey struct {
	index        *idIndex
	degrees      [][2]uint32 // by id and end, the rows that have it there
	rows, loops  int
	rises, falls bool // some row's target is a higher number than its source; some row's is a lower one
}

func (s *survey) at(node, end int) bool { return s.degrees[node][end] > 0 }

func (s *survey) mark(source, target int32) {
	s.degrees[source][sourceEnd]++
	s.degrees[target][targetEnd]++
	s.rows++
	if source == target {
		s.loops++
	}
}

func (s *survey) add(b *table.Block, columns [2]int) {
	for row := range b.Rows() {
		source, target := b.Cell(row, columns[sourceEnd]), b.Cell(row, columns[targetEnd])
		s.mark(s.nodeOf(source), s.nodeOf(target))
		if s.ordered() && source != "" && target != "" {
			order := cmp.Or(len(target)-len(source), strings.Compare(target, source))
			s.rises, s.falls = s.rises || order > 0, s.falls || order < 0
		}
	}
}

// ordered reports whether the lower id is always at the same end, as when nodes refer only to earlier ones.
func (s *survey) ordered() bool { return !s.rises || !s.falls }

func (s *survey) nodeOf(id string) int32 {
	node := s.index.find(id)
	if node < 0 {
		node = int32(s.index.add(strings.Clone(id)))
		s.degrees = append(s.degrees, [2]uint32{})
	}
	return node
}

// surveyOf describes edges that have been read already.
func surveyOf(index *idIndex, edges arrays.Edges) *survey {
	s := &survey{index: index, degrees: make([][2]uint32, len(index.ids))}
	for i, source := range edges.Sources {
		scratch.PaceValues(i)
		s.mark(source, edges.Targets[i])
	}
	return s
}

// survey reads the table to its end, and tests its shape. listed is nil without a table of nodes.
func (e *edgeTable) survey(ctx context.Context, listed *idIndex, o *Options) (*survey, error) {
	s := &survey{index: newIDIndex(0)}
	var sample rowSample
	err := table.Scan(ctx, e.Table, func(b *table.Block) (*table.Block, error) { return b, nil }, func(b *table.Block) error {
		sample.add(b, len(e.Names))
		s.add(b, e.endColumns())
		return arrays.CheckNodes(len(s.degrees))
	})
	if err != nil {
		return nil, err
	}
	if listed == nil && !o.trusted() && o.SourceColumn+o.TargetColumn == "" {
		if keys := e.keysAfterRowID(s, &sample); keys != nil {
			o.Notef("%s: %q only names the rows, so the edges join the two keys after it", e.Path, e.Names[e.source])
			e.source, e.target, e.ends = keys[sourceEnd], keys[targetEnd], byName
			if err := e.rewind(o); err != nil {
				return nil, err
			}
			return e.survey(ctx, nil, o)
		}
	}
	for _, node := range placeholders(s.index.ids, o) {
		if listed == nil || listed.find(s.index.ids[node]) < 0 {
			s.degrees[node] = [2]uint32{}
		}
	}
	if listed != nil {
		return s, e.checkShape(&sample, listed, true, o)
	}
	return s, cmp.Or(e.checkShape(&sample, s.index, false, o), e.checkNotNodes(s, o))
}

// idsAt lists the ids that are at any of some ends.
func (s *survey) idsAt(ends ...int) (ids []string) {
	for node, id := range s.index.ids {
		if slices.ContainsFunc(ends, func(end int) bool { return s.at(node, end) }) {
			ids = append(ids, id)
		}
	}
	return ids
}

// shared counts the ids that are at both ends.
func (s *survey) shared() (count int) {
	for node := range s.degrees {
		if s.at(node, sourceEnd) && s.at(node, targetEnd) {
			count++
		}
	}
	return count
}

// idRange describes the distinct ids at one end.
type idRange struct {
	count, listed, numbers int
	low, high              float64 // of the numbers
}

func (s *survey) rangeAt(end int, listed *idIndex) idRange { return rangeOf(s.idsAt(end), listed) }

// rangeOf counts as listed the ids that a table of nodes has, if there is one.
func rangeOf(ids []string, listed *idIndex) idRange {
	r := idRange{low: math.Inf(1), high: math.Inf(-1)}
	for _, id := range ids {
		r.count++
		if listed != nil && findNumberOrID(listed, id) >= 0 {
			r.listed++
		}
		if value, ok := table.Plain(id); ok {
			r.numbers++
			r.low, r.high = min(r.low, value), max(r.high, value)
		}
	}
	return r
}

// density is the share of the whole numbers in the range that are ids; 0 for text.
func (r idRange) density() float64 {
	if r.numbers == 0 || !nearlyAll(r.numbers, r.count) {
		return 0
	}
	return float64(r.numbers) / (r.high - r.low + 1)
}

// counted reports whether the ids count from 0 or 1, with hardly a gap.
func (r idRange) counted() bool { return r.count >= 10 && r.low <= 1 && r.density() >= 0.9 }

func (r idRange) mostlyListed() bool { return 2*r.listed > r.count }

// differInSize reports whether two ranges of numbers end far apart.
func differInSize(a, b idRange) bool { return min(a.high, b.high) < 0.85*max(a.high, b.high) }
