package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/partition"
)

// numbering numbers the nodes that one worker reads: its own rows, then a halo.
type numbering struct {
	own    int
	nodes  []int32 // the global number of each source
	owners []int32 // of the halo's nodes, ascending
	number []int32 // by global number; the inverse of nodes
}

func newNumbering(own, halo, owners []int32) *numbering {
	n := &numbering{own: len(own), nodes: slices.Concat(own, halo), owners: owners}
	if len(n.nodes) > 0 {
		n.number = make([]int32, slices.Max(n.nodes)+1)
	}
	for source, node := range n.nodes {
		n.number[node] = int32(source)
	}
	return n
}

// labelling is what is known of each own row.
type labelling struct {
	nodes, labels []int32
	splits        []dataset.Split
}

// share is this worker's rows of the graph as one stage of the run sees it.
type share struct {
	labelling
	sources   *numbering
	adjacency dataset.Adjacency
	degrees   []float32 // of every source, in the whole graph
	halo      *halo
	features  device.Matrix
	sparse    bool
}

// join builds the share that the given stage sees. It is collective.
func (e *Engine) join(parts []*partition.Part, stage dataset.Stage) (*share, error) {
	a := &e.assignment
	local := partition.Join(parts, partition.View{Stage: stage, Inductive: a.Inductive, DropCut: a.DropCut, Owners: a.Owners})
	a.Scaling.Apply(&local.Features)
	s := &share{
		labelling: labelling{local.Nodes, local.Labels, local.Splits},
		sources:   newNumbering(local.Nodes, local.Halo, local.HaloOwners),
		adjacency: local.Adjacency, degrees: steps.Degrees(local.Adjacency),
		features: e.backend.Load(local.Features), sparse: local.Features.Sparse(),
	}
	var err error
	s.halo, err = newHalo(e.peers, e.backend, local.Halo, local.HaloOwners, func(node int32) int32 { return s.sources.number[node] })
	if err != nil {
		return nil, err
	}
	ofHalo, err := s.halo.values(s.degrees)
	s.degrees = append(s.degrees, ofHalo...)
	return s, err
}

// mostEdges is what the offsets of an adjacency can count. Tests lower it.
var mostEdges int64 = math.MaxInt32

// checkEdges refuses a share that would outgrow its offsets once extra edges are added.
func (s *share) checkEdges(extra int, what string) error {
	if edges := len(s.adjacency.Sources); int64(edges)+int64(extra) > mostEdges {
		return fmt.Errorf("a worker's %d edges and %d %s are more than its limit of %d; use more workers, or --fanout", edges, extra, what, mostEdges)
	}
	return nil
}

// pick returns the values at rows.
func pick[T any](values []T, rows []int32) []T {
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// span returns the numbers from first up to end.
func span(first, end int) []int32 {
	numbers := make([]int32, end-first)
	for i := range numbers {
		numbers[i] = int32(first + i)
	}
	return numbers
}
