//go:build kerfcuda

package cuda

import (
	"math"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// searchTile is the most pairs whose products exist at once. Tests lower it.
var searchTile = device.SearchTile

// Best implements device.Objectives.
func (d *Device) Best(s device.Search) []int32 {
	defer d.done()
	candidates, queries := s.Bias.Rows(), s.Queries[0].Rows()
	lists := queries * len(s.Blends) / 3
	best := make([]int32, lists*s.N)
	if lists == 0 {
		return best
	}
	leaders, scores, blends := d.scratch(len(best)), d.scratch(len(best)), lend(d, s.Blends)
	d.set(leaders, math.MaxUint32, len(best))
	d.set(scores, math.Float32bits(float32(math.Inf(-1))), len(best))

	most := min(max(searchTile/queries, 1), candidates)
	var turned, tiles [2]cu.DevicePtr
	for term, rows := range s.Queries {
		turned[term], tiles[term] = d.borrow(d.transposed(d.values(rows), queries, rows.Cols())), d.zeros(most*queries)
	}
	for first := 0; first < candidates; first += most {
		end := min(first+most, candidates)
		for term, rows := range s.Candidates {
			if rows.Cols() > 0 {
				run := d.plain(rows).rowRange(first, end)
				d.multiply(tiles[term], run, turned[term], run.rows, queries, false)
				run.Release()
			}
		}
		d.launch("offerCandidates", byItem(lists), queries, s.N, leaders, scores, tiles[0], tiles[1], first, end,
			d.values(s.Bias), blends, d.values(s.BarredOffsets), d.values(s.Barred))
	}
	download(d, best, leaders)
	d.wait()
	return best
}
