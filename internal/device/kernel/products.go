package kernel

// Slack is the room that a buffer needs past its last value, because kernels
// write whole vectors.
const Slack = 16

// depthBlock is how many rows of a panel one call of gemm reads, so that they stay in cache.
const depthBlock = 256

// Panels is a matrix cut into strips of columns. Each strip lies in one piece,
// its rows padded to whole vectors.
type Panels struct {
	data                     []float32
	rows, cols, width, lanes int
}

// PackedLen returns the room that the panels of a matrix need.
func PackedLen(rows, cols int) int { return rows * roundUp(cols, Slack) }

// strip returns the strip that starts at column first.
func (p Panels) strip(first int) Dense {
	cols := min(p.width, p.cols-first)
	stride := roundUp(cols, p.lanes)
	return Dense{Data: p.data[first*p.rows:][:p.rows*stride], Rows: p.rows, Cols: cols, Stride: stride}
}

// PackForDense lays b out in room for Multiply and MultiplyTransposed.
func (s *Set) PackForDense(room []float32, b Dense) Panels { return s.panels(room, b, s.gemmWidth) }

// PackForSparse lays b out in room for MultiplySparse.
func (s *Set) PackForSparse(room []float32, b Dense) Panels { return s.panels(room, b, s.nearWidth) }

// PackForDots lays b out in room for DotsSparse.
func (s *Set) PackForDots(room []float32, b Dense) Panels { return s.panels(room, b, s.farWidth) }

func (s *Set) panels(room []float32, b Dense, width int) Panels {
	b.require(b.Rows, b.Cols)
	p := Panels{data: room, rows: b.Rows, cols: b.Cols, width: width, lanes: s.lanes}
	for first := 0; first < b.Cols && b.Rows > 0; first += width {
		strip := p.strip(first)
		s.pack(strip.Data, b.Data[first:], b.Stride, b.Rows, strip.Cols)
	}
	return p
}

// Multiply sets c to a·b, or adds that to it. b has at least one row.
func (s *Set) Multiply(c, a Dense, b Panels, accumulate bool) {
	a.require(c.Rows, b.rows)
	s.multiply(c, a.Data, a.Stride, 1, b, accumulate)
}

// MultiplyTransposed sets c to aᵀ·b, or adds that to it. b has at least one row.
func (s *Set) MultiplyTransposed(c, a Dense, b Panels, accumulate bool) {
	a.require(b.rows, c.Rows)
	s.multiply(c, a.Data, 1, a.Stride, b, accumulate)
}

func (s *Set) multiply(c Dense, a []float32, aRow, aStep int, b Panels, accumulate bool) {
	c.require(c.Rows, b.cols)
	if b.width != s.gemmWidth {
		panic("kernel: the panels were not packed for a dense product")
	}
	for k := 0; k < b.rows && c.Rows > 0; k += depthBlock {
		for first := 0; first < b.cols; first += b.width {
			strip := b.strip(first)
			s.gemm(c.Data[first:], c.Stride, a[k*aStep:], aRow, aStep, strip.Data[k*strip.Stride:],
				c.Rows, min(depthBlock, b.rows-k), strip.Cols, flag(accumulate || k > 0))
		}
	}
}

// MultiplySparse sets c to a·b[firstRow:], or adds that to it. It is fastest
// when the rows of one strip that a names fit the first-level cache.
func (s *Set) MultiplySparse(c Dense, a Sparse, b Panels, firstRow int, accumulate bool) {
	c.require(a.Rows(), b.cols)
	if b.width != s.nearWidth {
		panic("kernel: the panels were not packed for a sparse product")
	}
	for first := 0; first < b.cols && c.Rows > 0; first += b.width {
		strip := b.strip(first)
		s.productNear(c.Data[first:], c.Stride, c.Rows, a.Offsets, a.Indices, a.Values,
			strip.Data[firstRow*strip.Stride:], nil, 0, strip.Stride, strip.Cols, flag(accumulate))
	}
}

// DotsSparse sets each value (i, j) of out to a[i]·b[j].
func (s *Set) DotsSparse(out Sparse, a Dense, b Panels) {
	a.require(out.Rows(), b.cols)
	for first := 0; first < b.cols && a.Rows > 0; first += b.width {
		strip := b.strip(first)
		s.dotsNear(a.Data[first:], a.Stride, a.Rows, out.Offsets, out.Indices, out.Values,
			strip.Data, nil, 0, strip.Stride, strip.Cols, flag(first > 0))
	}
}

// Sources is the rows of Own followed by those of Halo, which has the same
// stride or no rows.
type Sources struct{ Own, Halo Dense }

// Row returns source j.
func (s Sources) Row(j int) []float32 {
	if j < s.Own.Rows {
		return s.Own.Row(j)
	}
	return s.Halo.Row(j - s.Own.Rows)
}

// Columns views the columns from first up to end.
func (s Sources) Columns(first, end int) Sources {
	return Sources{s.Own.Columns(first, end), s.Halo.Columns(first, end)}
}

// Gather sets c to a·sources, or adds that to it, for sources that are not in cache.
func (s *Set) Gather(c Dense, a Sparse, sources Sources, accumulate bool) {
	far(s.productFar, s.farWidth, c, a, sources, accumulate, accumulate)
}

// Dots sets each value (i, j) of out to a[i]·sources[j].
func (s *Set) Dots(out Sparse, a Dense, sources Sources) {
	far(s.dotsFar, s.farWidth, a, out, sources, false, true)
}

// Maxima sets c[i] = max(0, max_j sources[j]) over the entries (i, j) of a, whose values it does not read.
func (s *Set) Maxima(c Dense, a Sparse, sources Sources) {
	far(s.maxima, s.farWidth, c, a, sources, false, false)
}

// CountMatches replaces each value of c[i] by the count of entries (i, j) of a whose sources[j] has it in that column.
func (s *Set) CountMatches(c Dense, a Sparse, sources Sources) {
	a.Values = nil
	far(s.countMatches, s.farWidth/2, c, a, sources, false, false)
}

// PayMatches is CountMatches in which a match counts as much as that place of payload says.
func (s *Set) PayMatches(c Dense, a Sparse, sources, payload Dense) {
	payload.require(sources.Rows, c.Cols)
	if payload.Stride != sources.Stride {
		panic("kernel: sources and their payload differ in stride")
	}
	for first, width := 0, s.farWidth/2; first < c.Cols; first += width {
		end := min(first+width, c.Cols)
		a.Values = payload.Columns(first, end).Data
		far(s.payMatches, width, c.Columns(first, end), a, Sources{Own: sources.Columns(first, end)}, false, false)
	}
}

// far runs kernel on strips of width columns.
func far(kernel sparseKernel, width int, dense Dense, sparse Sparse, sources Sources, accumulateFirst, accumulateRest bool) {
	dense.require(sparse.Rows(), sources.Own.Cols)
	sources.Own.require(sources.Own.Rows, dense.Cols)
	if sources.Halo.Rows > 0 && sources.Halo.Stride != sources.Own.Stride {
		panic("kernel: own and halo rows differ in stride")
	}
	accumulate := accumulateFirst
	for first := 0; first < dense.Cols && dense.Rows > 0; first += width {
		strip := sources.Columns(first, min(first+width, dense.Cols))
		kernel(dense.Data[first:], dense.Stride, dense.Rows, sparse.Offsets, sparse.Indices, sparse.Values,
			strip.Own.Data, strip.Halo.Data, strip.Own.Rows, strip.Own.Stride, strip.Own.Cols, flag(accumulate))
		accumulate = accumulateRest
	}
}

// Compress returns the non-zeros of src, in the slices of room: an offset per
// row and one more, and an index and a value per element and Slack more.
func (s *Set) Compress(room Sparse, src Dense) Sparse {
	src.require(src.Rows, src.Cols)
	size := src.Rows*src.Cols + Slack
	room = Sparse{Offsets: room.Offsets[:src.Rows+1], Indices: room.Indices[:size], Values: room.Values[:size]}
	if src.empty() {
		clear(room.Offsets)
	} else {
		s.compress(room.Offsets, room.Indices, room.Values, src.Data, src.Stride, src.Rows, src.Cols)
	}
	return room
}

// Transpose sets dst to srcᵀ.
func (s *Set) Transpose(dst, src Dense) {
	src.require(src.Rows, src.Cols)
	dst.require(src.Cols, src.Rows)
	if src.empty() {
		return
	}
	const block = 8
	rows, cols := src.Rows/block*block, src.Cols/block*block
	for i := 0; i < rows && cols > 0; i += block {
		s.transpose(dst.Data[i:], dst.Stride, src.Data[i*src.Stride:], src.Stride, cols/block)
	}
	for i := range src.Rows {
		first := 0
		if i < rows {
			first = cols
		}
		to := first*dst.Stride + i
		for _, value := range src.Row(i)[first:] {
			dst.Data[to] = value
			to += dst.Stride
		}
	}
}
