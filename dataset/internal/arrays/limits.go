package arrays

import (
	"fmt"
	"math"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// The limits on input. Anything larger is refused before memory is set aside for it.
const (
	MaxNodes    = 500_000_000
	MaxEdges    = 2_000_000_000 // as listed; twice as many must fit a uint32
	MaxFeatures = 10_000_000
	MaxClasses  = 100_000
	// MaxDenseValues bounds a dense matrix that is read from files. It is lower on a 32-bit machine.
	MaxDenseValues = min(16_000_000_000, math.MaxInt)
	// MaxValues bounds the non-zero values of a sparse matrix, and the features that are made from edges or ids.
	MaxValues = math.MaxInt32
)

// leastBytesPerNode stay in memory under any budget: offsets, labels and what is needed to make them.
const leastBytesPerNode = 28

// CheckNodes refuses more than the limit, or than the memory budget can hold.
func CheckNodes(nodes int) error {
	if err := CheckLimit("nodes", nodes, MaxNodes); err != nil {
		return err
	}
	return scratch.Require(fmt.Sprintf("%d nodes", nodes), leastBytesPerNode*int64(nodes))
}

// CheckLimit refuses a count beyond its limit.
func CheckLimit(what string, count int, limit int) error {
	if count > limit {
		return fault.Inputf("%d %s are more than the limit of %d", count, what, limit)
	}
	return nil
}
