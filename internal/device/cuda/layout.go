//go:build kerfcuda

package cuda

import (
	"math"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// segmentEdges is the most edges of a row that is not split.
const segmentEdges = 128

// segment is Segment of kernels/edges.cuh.
type segment struct{ row, first, end, piece int32 }

const wholeRow = -1

// layout is compressed rows on the device, cut into segments.
type layout struct {
	rows, edges, segmentCount, hubCount, pieceCount int

	segments, hubs            cu.DevicePtr
	indices, weights, origins cu.DevicePtr
	offsets                   cu.DevicePtr // only if the device has cut the segments
	blocks
}

// split cuts each long row into pieces. A huge one gets √n pieces of √n edges,
// so that neither a piece nor their joining takes long.
func split(offsets []int32) (segments, hubs []segment, pieces int32) {
	segments = make([]segment, 0, len(offsets))
	for row := range int32(len(offsets) - 1) {
		first, end := offsets[row], offsets[row+1]
		if end-first <= segmentEdges {
			segments = append(segments, segment{row, first, end, wholeRow})
			continue
		}
		length, firstPiece := max(segmentEdges, int32(math.Sqrt(float64(end-first)))), pieces
		for ; first < end; pieces++ {
			next := first + min(length, end-first)
			segments, first = append(segments, segment{row, first, next, pieces}), next
		}
		hubs = append(hubs, segment{row, firstPiece, pieces, wholeRow})
	}
	return segments, hubs, pieces
}

func (d *Device) newLayout(rows graph.Adjacency, origins []int32) *layout {
	segments, hubs, pieces := split(rows.Offsets)
	l := &layout{rows: rows.Nodes(), edges: len(rows.Sources), segmentCount: len(segments), hubCount: len(hubs), pieceCount: int(pieces)}
	l.segments, l.hubs = l.keep(upload(d, segments)), l.keep(upload(d, hubs))
	l.indices, l.weights, l.origins = l.keep(upload(d, rows.Sources)), l.keep(upload(d, rows.Weights)), l.keep(upload(d, origins))
	return l
}

// reduction is a kernel over segments, and the one that joins a hub's pieces by column.
type reduction struct{ kernel, join string }

func summing(kernel string) reduction { return reduction{kernel, "sumPieces"} }

// result is where a reduction writes, and how many items and lanes it has for a segment.
type result struct {
	at           cu.DevicePtr
	cols, stride int
	grid
}

func rowsAt(at cu.DevicePtr, cols int) result { return result{at, cols, cols, byColumn(1, cols, cols)} }

func (d *Device) reduce(l *layout, r reduction, out result, arguments ...any) {
	common := []any{out.cols, out.at, out.stride, d.scratch(l.pieceCount * out.cols)}
	d.launch(r.kernel, grid{l.segmentCount * out.items, out.lanes}, l.segments, common, arguments)
	d.launch(r.join, byColumn(l.hubCount, out.cols, out.cols), l.hubs, common)
}
