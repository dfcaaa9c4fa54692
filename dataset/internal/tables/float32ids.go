package tables

import (
	"math"
	"slices"
	"strconv"
	"strings"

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

// roundedToFloat32 returns an example if all the large ids are float32s, and chance cannot explain that. Ids that are
// given out in steps, such as thousands, may all be; but then so are the numbers some steps further.
func roundedToFloat32(ids []string) (example string) {
	const (
		safeDigits = 6 // any number with so few survives a float32
		steps      = 8
		unlikely   = 1e-6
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
	if len(large) < handful {
		return ""
	}
	step, fitting := stepOf(large), 0
	for i, value := range large {
		if fitsFloat32(value + step*float64(1+i%steps)) {
			fitting++
		}
	}
	count := float64(len(large))
	if math.Pow(float64(fitting)/count, count) > unlikely {
		return ""
	}
	return example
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
