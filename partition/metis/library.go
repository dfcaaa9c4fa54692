package metis

/*
#cgo LDFLAGS: -lmetis -lm
#include <metis.h>

_Static_assert(sizeof(idx_t) == 4 && sizeof(real_t) == 4, "METIS must be built with 32-bit indices and reals");
*/
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// request holds the arguments of one call. METIS does not check that the
// graph is symmetric and free of self loops and repeats, but it must be.
type request struct {
	Offsets, Neighbours, EdgeWeights []int32
	NodeWeights                      []int32   // nodes × loads
	Imbalances                       []float32 // by load, the largest part over the mean
	K                                int
}

func newRequest(links *coarsen.Graph, loads []coarsen.Load, k int) *request {
	r := &request{Offsets: links.Offsets, Neighbours: links.Neighbours, EdgeWeights: lighten(links.Weights), K: k}
	r.NodeWeights = make([]int32, links.Nodes()*len(loads))
	for i, load := range loads {
		r.Imbalances = append(r.Imbalances, float32(1+load.Tolerance))
		for node, amount := range lighten(load.Amounts) {
			r.NodeWeights[node*len(loads)+i] = amount
		}
	}
	return r
}

// maxTotal leaves METIS room to double a sum of weights, which it holds in 32 bits unchecked.
const maxTotal = 1 << 29

// lighten scales weights down to a sum near maxTotal, if theirs is above it.
// None becomes zero.
func lighten(weights []int32) []int32 {
	divisor := coarsen.Load{Amounts: weights}.Total()/maxTotal + 1
	if divisor == 1 {
		return weights
	}
	lighter := make([]int32, len(weights))
	for i, weight := range weights {
		lighter[i] = int32((int64(weight) + divisor - 1) / divisor)
	}
	return lighter
}

// call returns each node's part. Some parts may be empty.
func (r *request) call() ([]int32, error) {
	var options [C.METIS_NOPTIONS]C.idx_t
	C.METIS_SetDefaultOptions(&options[0])
	options[C.METIS_OPTION_SEED] = 1

	parts := make([]int32, len(r.Offsets)-1)
	nodes, loads, k := C.idx_t(len(parts)), C.idx_t(len(r.Imbalances)), C.idx_t(r.K)
	var cut C.idx_t
	status := C.METIS_PartGraphKway(&nodes, &loads, indices(r.Offsets), indices(r.Neighbours), indices(r.NodeWeights),
		nil, indices(r.EdgeWeights), &k, nil, (*C.real_t)(&r.Imbalances[0]), &options[0], &cut, indices(parts))
	switch status {
	case C.METIS_OK:
		return parts, nil
	case C.METIS_ERROR_MEMORY:
		return nil, fmt.Errorf("out of memory for a graph of %d nodes and %d edges", nodes, len(r.Neighbours)/2)
	}
	return nil, fmt.Errorf("METIS_PartGraphKway returned %d", status)
}

func indices(values []int32) *C.idx_t { return (*C.idx_t)(unsafe.SliceData(values)) }
