//go:build kerfcuda

package cuda

import "math"

// blankLayout returns one whose offsets, indices and perhaps weights kernels are yet to write. Then it must be cut.
func (d *Device) blankLayout(rows, edges int, weighted bool) *layout {
	l := &layout{rows: rows, edges: edges}
	l.offsets, l.indices = l.keep(d.take(rows+1)), l.keep(d.take(edges))
	if weighted {
		l.weights = l.keep(d.take(edges))
	}
	return l
}

// cut is split on the device, for rows of at most longest edges. The host does not learn how many hubs
// and pieces there are, so it makes room for as many as there can be, and the rest stay unused.
func (d *Device) cut(l *layout, longest int) {
	const wordsPerSegment = 4
	if longest > segmentEdges {
		l.hubCount = l.edges / segmentEdges
		l.pieceCount = 2 * l.hubCount
	}
	l.segmentCount = l.rows + l.pieceCount
	words, taken := wordsPerSegment*(l.segmentCount+l.hubCount), null
	l.segments = l.keep(d.take(words))
	l.hubs = advance(l.segments, wordsPerSegment*l.segmentCount)
	if l.hubCount > 0 {
		d.set(l.segments, math.MaxUint32, words)
		taken = d.zeros(2)
	}
	d.launch("splitRows", byItem(l.rows), l.offsets, segmentEdges, l.segments, l.hubs, taken)
}

// transpose is device.Reverse for a layout that has its offsets on the device.
func (d *Device) transpose(forward *layout, sources int) *layout {
	const mergeWays = 32
	edges := byItem(forward.edges)
	l := d.blankLayout(sources, forward.edges, forward.weights != null)
	d.zero(l.offsets, sources+1)
	d.launch("countBySource", edges, l.offsets, forward.indices)
	d.scan(l.offsets, sources+1)

	origins, spare := d.take(l.edges), d.take(l.edges)
	d.launch("dealToSources", edges, origins.at, l.offsets, d.zeros(sources), forward.indices)
	for sorted := int64(1); sorted < int64(l.edges); sorted *= mergeWays {
		d.launch("mergeRuns", edges, int(sorted), mergeWays, spare.at, origins.at, l.offsets, forward.indices)
		origins, spare = spare, origins
	}
	d.borrow(spare)
	if l.weights == null {
		l.origins = l.keep(origins)
	} else {
		d.borrow(origins)
	}
	d.launch("readOrigins", edges, l.indices, l.weights, origins.at, forward.offsets, forward.rows, forward.weights)
	d.cut(l, l.edges)
	return l
}
