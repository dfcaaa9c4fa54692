package arrays

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// The limits on input. Anything larger is refused before memory is set aside for it.
const (
	MaxNodes    = 500_000_000
	MaxEdges    = 1_000_000_000 // as listed; twice as many must fit an int32
	MaxFeatures = 10_000_000
	MaxClasses  = 100_000
	// MaxValues bounds the feature values held: all of a dense matrix, the
	// non-zero ones of a sparse one.
	MaxValues = math.MaxInt32
)

// CheckLimit refuses a count beyond its limit.
func CheckLimit(what string, count int, limit int) error {
	if count > limit {
		return fault.Inputf("%d %s are more than the limit of %d", count, what, limit)
	}
	return nil
}
