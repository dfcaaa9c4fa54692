package relational

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
)

// A value costs a history three features or more, which few examples would only learn by heart.
const (
	leastValues, mostValues, mostValuesOfAPath = 16, 96, 24
	examplesPerValue                           = 100
)

// ranked is a value that a history could sum up. Those of a low rank are taken first.
type ranked struct {
	columns.PathValue
	path, rank int
}

// chooseValues shares out the values among the paths. Short paths come before long ones, a row's own columns before
// those of its parents, and every column's first feature before any column's second.
func (b *builder) chooseValues(paths []columns.Path) [][]columns.PathValue {
	const ofParent, ofFurtherKey = 3, 3 // what they add to the rank
	byTable := map[int][]ranked{}
	var all []ranked
	offer := func(path, key, table, handicap int) {
		if _, known := byTable[table]; !known {
			byTable[table] = b.rankFeatures(table)
		}
		for _, r := range byTable[table] {
			all = append(all, ranked{columns.PathValue{Key: key, Feature: r.Feature}, path, r.rank + handicap})
		}
	}
	for i, path := range paths {
		handicap := ofFurtherKey * max(length(&path)-2, 0)
		offer(i, columns.NoKey, path.Table, handicap)
		for key, foreign := range b.Tables[path.Table].Keys {
			switch {
			case key == path.Far:
				offer(i, key, foreign.To, handicap)
			case len(path.Keys) > 0 && key != path.Keys[0]:
				offer(i, key, foreign.To, handicap+ofParent)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return a.rank - b.rank })
	values, left := make([][]columns.PathValue, len(paths)), min(max(len(b.training)/examplesPerValue, leastValues), mostValues)
	for _, r := range all {
		if left > 0 && len(values[r.path]) < mostValuesOfAPath {
			values[r.path] = append(values[r.path], r.PathValue)
			left--
		}
	}
	return values
}

// rankFeatures ranks each column's features by their variance in the training period. It leaves out those that hardly
// vary, and those that only tell the time, since later rows would lie beyond all that training saw of them.
func (b *builder) rankFeatures(table int) (features []ranked) {
	const leastVariance, mostCorrelation = 0.002, 0.9
	variances, correlations := b.measure(table)
	first := int32(0)
	for _, column := range b.schema.Tables[table].Columns {
		var own []int32
		for feature := first; feature < first+int32(column.Width); feature++ {
			if variances[feature] >= leastVariance && correlations[feature] <= mostCorrelation && !b.isAge(table, feature) {
				own = append(own, feature)
			}
		}
		slices.SortStableFunc(own, func(a, b int32) int { return cmp.Compare(variances[b], variances[a]) })
		handicap := 0
		switch column.Kind {
		case columns.KindNumber, columns.KindDate, columns.KindList:
		case columns.KindBoolean, columns.KindCategory:
			if column.Width == 2 { // the one implies the other
				own = own[:min(len(own), 1)]
			}
		default: // one of many buckets says little
			handicap = 6
		}
		for rank, feature := range own[:min(len(own), mostValuesOfAPath)] {
			features = append(features, ranked{PathValue: columns.PathValue{Feature: feature}, rank: rank + handicap})
		}
		first += int32(column.Width)
	}
	return features
}

// measure returns each feature's variance up to the end of training, and the size of its correlation with the time.
func (b *builder) measure(table int) (variances, correlations []float64) {
	t := b.Tables[table]
	width := t.Features.Cols
	sums, squares, products := make([]float64, width), make([]float64, width), make([]float64, width)
	var rows, ages, squaredAges float64
	for row := range int32(t.Rows) {
		time, age := b.timeOf(table, row), 0.0
		if time > b.TrainingEnd {
			continue
		}
		if b.timed && time != always {
			age = b.TrainingEnd - time
		}
		rows, ages, squaredAges = rows+1, ages+age, squaredAges+age*age
		places, values := t.Features.Row(int(row))
		for i, single := range values {
			if places != nil {
				i = int(places[i])
			}
			value := float64(single)
			sums[i] += value
			squares[i] += value * value
			products[i] += value * age
		}
	}
	rows = max(rows, 1)
	ofAges := squaredAges/rows - ages*ages/(rows*rows)
	variances, correlations = make([]float64, width), make([]float64, width)
	for i, sum := range sums {
		variances[i] = squares[i]/rows - sum*sum/(rows*rows)
		if ofAges > 0 && variances[i] > 0 {
			correlations[i] = math.Abs(products[i]/rows-sum*ages/(rows*rows)) / math.Sqrt(variances[i]*ofAges)
		}
	}
	return variances, correlations
}
