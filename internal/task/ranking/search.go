package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// A tile holds the scores of so many candidates for so many queries. No more scores than that ever exist on a core.
const (
	tileCandidates = 96
	tileQueries    = 192
)

// Blend weighs the terms of a pair's score.
type Blend struct {
	Spectral   float32 `json:"spectral"`   // the product of the two spectral vectors
	Learned    float32 `json:"learned"`    // that of the model's outputs
	Popularity float32 `json:"popularity"` // ln(1 + the target's pairs)
}

// Match is a candidate in a list of the best.
type Match struct {
	Node  int32
	Score float32
}

// candidates has a row for each in every term that a blend weighs.
type candidates struct {
	count             int
	spectral, learned kernel.Dense
	popularity        []float32
}

// Query is what a source brings to its scores.
type Query struct {
	spectral, learned []float32
	barred            []int32 // ascending
}

// Search asks for the N best candidates of Count queries, under each of some blends.
type Search struct {
	Count, N int
	Blends   []Blend
	// Query and Found are called from several goroutines. Found gets a list for each blend, the best
	// match first and of equals the lowest number, and may keep them.
	Query func(index int) Query
	Found func(index int, lists [][]Match)
}

// search scores every pair, a tile at a time.
func (c *candidates) search(ctx context.Context, s Search) error {
	spread.Each(ctx, (s.Count+tileQueries-1)/tileQueries, func() func(int) {
		width := min(s.Count, tileQueries)
		b := &block{Search: s, candidates: c, kernels: kernel.Best(), blended: newTile(width)}
		b.spectral = newTerm(c.spectral, width, slices.ContainsFunc(s.Blends, func(b Blend) bool { return b.Spectral != 0 }))
		b.learned = newTerm(c.learned, width, slices.ContainsFunc(s.Blends, func(b Blend) bool { return b.Learned != 0 }))
		return func(index int) { b.run(ctx, index*tileQueries, min((index+1)*tileQueries, s.Count)) }
	})
	return ctx.Err()
}

func newTile(queries int) []float32 { return make([]float32, tileCandidates*queries+kernel.Slack) }

// term is one product of candidates and queries. Without columns it is zero.
type term struct {
	rows                kernel.Dense // of the candidates
	columns, room, tile []float32
	panels              kernel.Panels // of the queries
}

func newTerm(rows kernel.Dense, queries int, weighed bool) term {
	if !weighed {
		rows = kernel.Dense{}
	}
	return term{
		rows: rows, tile: newTile(queries),
		columns: make([]float32, rows.Cols*queries+kernel.Slack), room: make([]float32, kernel.PackedLen(rows.Cols, queries)),
	}
}

func (t *term) load(kernels *kernel.Set, queries int, vector func(query int) []float32) {
	columns := kernel.NewDense(t.columns, t.rows.Cols, queries)
	for query := range queries {
		for i, value := range vector(query)[:columns.Rows] {
			columns.Row(i)[query] = value
		}
	}
	t.panels = kernels.PackForDense(t.room, columns)
}

// scores returns a row for each candidate from first up to end, and a column for each query.
func (t *term) scores(kernels *kernel.Set, first, end, queries int) kernel.Dense {
	tile := kernel.NewDense(t.tile, end-first, queries)
	if t.rows.Cols > 0 {
		kernels.Multiply(tile, t.rows.RowRange(first, end), t.panels, false)
	}
	return tile
}

// block is one core's memory, in which some queries meet all candidates.
type block struct {
	Search
	candidates        *candidates
	kernels           *kernel.Set
	spectral, learned term
	blended           []float32
}

func (b *block) run(ctx context.Context, firstQuery, endQuery int) {
	queries := make([]Query, endQuery-firstQuery)
	for i := range queries {
		queries[i] = b.Query(firstQuery + i)
	}
	b.spectral.load(b.kernels, len(queries), func(i int) []float32 { return queries[i].spectral })
	b.learned.load(b.kernels, len(queries), func(i int) []float32 { return queries[i].learned })
	best := make([]leaders, len(b.Blends))
	for i := range best {
		best[i] = newLeaders(queries, min(b.N, b.candidates.count))
	}

	var ofSpectral, ofLearned, shift [tileCandidates]float32
	for first := 0; first < b.candidates.count && ctx.Err() == nil; first += tileCandidates {
		end := min(first+tileCandidates, b.candidates.count)
		spectral := b.spectral.scores(b.kernels, first, end, len(queries))
		learned := b.learned.scores(b.kernels, first, end, len(queries))
		blended := kernel.NewDense(b.blended, end-first, len(queries))
		for i, blend := range b.Blends {
			for row, popularity := range b.candidates.popularity[first:end] {
				ofSpectral[row], ofLearned[row], shift[row] = blend.Spectral, blend.Learned, blend.Popularity*popularity
			}
			b.kernels.CombineRows(blended, spectral, learned, ofSpectral[:], ofLearned[:], shift[:])
			best[i].offer(blended, int32(first))
		}
	}
	for query := range queries {
		lists := make([][]Match, len(best))
		for i := range best {
			best[i].prune(query)
			lists[i] = best[i].lists[query]
		}
		b.Found(firstQuery+query, lists)
	}
}

// leaders is a running top n for each query. A list grows to 2n before it is sorted and cut.
type leaders struct {
	queries []Query
	n       int
	lists   [][]Match
	bars    []float32 // the score that a candidate must pass
}

func newLeaders(queries []Query, n int) leaders {
	l := leaders{queries: queries, n: n, lists: make([][]Match, len(queries)), bars: make([]float32, len(queries))}
	for i := range queries {
		l.lists[i], l.bars[i] = make([]Match, 0, 2*n), float32(math.Inf(-1))
	}
	return l
}

// offer takes a tile whose rows are the candidates from first on. Tiles come in ascending order.
func (l *leaders) offer(tile kernel.Dense, first int32) {
	for row := range tile.Rows {
		scores := tile.Row(row)
		for query := firstAbove(scores, l.bars, 0); query < len(scores); query = firstAbove(scores, l.bars, query+1) {
			l.admit(query, Match{first + int32(row), scores[query]})
		}
	}
}

// firstAbove returns the first place from some place on at which scores passes bars, or their length.
func firstAbove(scores, bars []float32, from int) int {
	scores, bars = scores[from:], bars[from:len(scores)]
	for i, bar := range bars[:len(scores)] {
		if scores[i] > bar {
			return from + i
		}
	}
	return from + len(scores)
}

func (l *leaders) admit(query int, m Match) {
	if _, barred := slices.BinarySearch(l.queries[query].barred, m.Node); barred {
		return
	}
	l.lists[query] = append(l.lists[query], m)
	if len(l.lists[query]) == 2*l.n {
		l.prune(query)
	}
}

func (l *leaders) prune(query int) {
	list := l.lists[query]
	slices.SortFunc(list, func(a, b Match) int {
		if a.Score == b.Score {
			return cmp.Compare(a.Node, b.Node)
		} else if a.Score > b.Score {
			return -1
		}
		return 1
	})
	if len(list) > l.n {
		l.lists[query], l.bars[query] = list[:l.n], list[l.n-1].Score
	}
}
