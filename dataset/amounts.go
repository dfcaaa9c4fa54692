package dataset

import (
	"math"
	"slices"
)

const (
	// amountValues is about the number of stored values from which the amounts are measured.
	amountValues = 1 << 23
	// largeAmount is more than a bag of words counts on average, where it counts at all.
	largeAmount = 20
	// affordableValues may be held dense, however few of them are not zero.
	affordableValues = 1 << 26
)

// moments are the sums over one feature's values that are not zero.
type moments struct {
	count        int
	sum, squares float64
	measured     bool // some value is not 1
}

// sampledMoments are each feature's, over some rows.
type sampledMoments struct {
	features []moments
	rows     int
}

// scaleAmounts returns the scaling that standardises the amounts in lists and matrices, and leaves alone
// flags, word counts and what the encoding has scaled. It is the zero value if there are none.
func (g *Graph) scaleAmounts(sampled sampledMoments) Scaling {
	f := &g.Features
	given := g.givenFeatures()
	if !slices.Contains(given, true) {
		return Scaling{}
	}
	features, rows := sampled.features, sampled.rows
	scaling := Scaling{Mean: make([]float32, f.Cols), Scale: slices.Repeat([]float32{1}, f.Cols)}
	words := bagOfWords(features, given, rows)
	found, offset := false, false
	for i, m := range features {
		size := math.Sqrt(m.squares / float64(m.count))
		switch {
		case !given[i] || !m.measured || size < 1/math.MaxFloat32:
		case 2*m.count > rows && (!words || size > largeAmount):
			mean := m.sum / float64(rows)
			deviation := math.Sqrt(max(0, m.squares/float64(rows)-mean*mean))
			if deviation < 1e-6*size { // the rounding error of a constant
				deviation = size
			}
			scaling.Mean[i], scaling.Scale[i] = float32(mean), float32(1/deviation)
			found, offset = true, offset || math.Abs(mean) > deviation
		case size > largeAmount:
			scaling.Scale[i], found = float32(1/size), true
		}
	}
	if !found {
		return Scaling{}
	}
	// Centring fills a sparse matrix.
	cells := int64(f.Rows) * int64(f.Cols)
	if f.Sparse() && (!offset || cells > min(MaxValues, max(affordableValues, 8*int64(len(f.Values))))) {
		for i, mean := range scaling.Mean {
			scaling.Scale[i] = float32(1 / math.Hypot(float64(mean), 1/float64(scaling.Scale[i])))
		}
		scaling.Mean = nil
	}
	return scaling
}

// bagOfWords reports whether the given features are mostly counts or weights of rare words, so that
// the few common ones are in the same unit.
func bagOfWords(features []moments, given []bool, rows int) bool {
	const manyWords = 50
	rare, common := 0, 0
	for i, m := range features {
		switch {
		case !given[i] || !m.measured:
		case 2*m.count > rows:
			common++
		default:
			rare++
		}
	}
	return rare >= manyWords && rare > 10*common
}

// givenFeatures marks the features that are numbers of a list or a matrix, as the data gave them.
func (g *Graph) givenFeatures() []bool {
	if g.Encoding == nil {
		return slices.Repeat([]bool{true}, g.Features.Cols)
	}
	var given []bool
	for _, c := range g.Encoding.Columns {
		given = append(given, slices.Repeat([]bool{c.Kind == KindList || c.Kind == KindMatrix}, c.Width)...)
	}
	return append(given, make([]bool, g.Features.Cols-len(given))...)
}

// sampleMoments measures each feature on evenly spread nodes that training may see.
func (g *Graph) sampleMoments() sampledMoments {
	f := &g.Features
	features, rows := make([]moments, f.Cols), 0
	var nodes []int
	values, known := 0, g.inner().Known()
	for node := range f.Rows {
		if known.MayFit(node) {
			_, row := f.Row(node)
			nodes, values = append(nodes, node), values+len(row)
		}
	}
	for stretch := range slices.Chunk(nodes, values/amountValues+1) {
		rows++
		columns, row := f.Row(stretch[0])
		for i, value := range row {
			if columns != nil {
				i = int(columns[i])
			}
			if value != 0 {
				m := &features[i]
				m.count++
				m.sum += float64(value)
				m.squares += float64(value) * float64(value)
				m.measured = m.measured || value != 1
			}
		}
	}
	return sampledMoments{features, rows}
}
