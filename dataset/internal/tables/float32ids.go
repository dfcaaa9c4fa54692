package tables

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// exactInFloat32 is where a float32 begins to skip whole numbers.
const exactInFloat32 = 1 << 24

// fitsFloat32 reports whether a number is a float32, in full or in its shortest spelling.
func fitsFloat32(value float64) bool {
	rounded := float64(float32(value))
	shortest, _ := table.Plain(strconv.FormatFloat(rounded, 'e', -1, 32))
	return value == rounded || value == shortest
}

// checkFloat32 refuses an end whose ids a float32 has rounded, by the file's own word or by their values.
func (s *edgeShape) checkFloat32(end *columnSample) error {
	if slices.Contains(s.Float32, end.name) && end.high >= exactInFloat32 {
		return s.doubt("column %q is stored as float32, which skips whole numbers beyond %d, so %.0f %s",
			end.name, exactInFloat32, end.high, roundedCause)
	}
	if id := roundedToFloat32(end.cells); id != "" {
		return s.doubt("column %q has only ids that a float32 can hold, so %q seemingly %s", end.name, id, roundedCause)
	}
	return nil
}

// roundedToFloat32 returns an example if all the large ids are float32s, and chance cannot explain that. Ids that are
// given out in steps, such as thousands, may all be; but then so are the numbers some steps further.
// A few ids cannot show that. But if they are spelt as floats, only the width is in question, and less evidence does.
func roundedToFloat32(ids []string) (example string) {
	const (
		safeDigits            = 6 // any number with so few survives a float32
		fewFloats, manyFloats = 4, 64
	)
	var large []float64
	for _, id := range ids {
		value, ok := table.Plain(id)
		if !ok || value <= exactInFloat32 {
			continue
		}
		if !fitsFloat32(value) {
			return ""
		}
		if len(strings.TrimRight(strconv.FormatFloat(value, 'f', -1, 64), "0")) > safeDigits {
			large, example = append(large, value), id
		}
	}
	slices.Sort(large)
	large = slices.Compact(large)
	fewSpeltAsFloats := len(large) >= fewFloats && len(large) < manyFloats && !columns.IsDigits(example)
	switch {
	case fewSpeltAsFloats && chanceOfFitting(large, 1) < 1e-2:
	case len(large) >= handful && chanceOfFitting(large, stepOf(large)) < 1e-6:
	default:
		return ""
	}
	return example
}

// chanceOfFitting estimates that of so many ids all being float32s, from the numbers a few steps after each.
func chanceOfFitting(ids []float64, step float64) float64 {
	const steps = 8
	fitting := 0
	for _, id := range ids {
		for i := range steps {
			if fitsFloat32(id + step*float64(1+i)) {
				fitting++
			}
		}
	}
	count := float64(len(ids))
	return math.Pow(float64(fitting)/(steps*count), count)
}

// stepOf returns the greatest common divisor of the gaps between sorted numbers, or 1 if it is just the gap between floats.
func stepOf(values []float64) (step float64) {
	for _, value := range values {
		for gap := value - values[0]; gap > 0; {
			step, gap = gap, math.Mod(step, gap)
		}
	}
	least := float32(values[0])
	if step == float64(math.Nextafter32(least, math.MaxFloat32)-least) {
		return 1
	}
	return step
}
