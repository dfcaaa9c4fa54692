package benchmarks

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// readEdgeArray reads an array of shape [2, E] or, if byRow, [E, 2].
func readEdgeArray(a *npy.Array, nodes int, byRow bool) (arrays.Edges, error) {
	if a.Len == 0 {
		return arrays.Edges{}, a.Err
	}
	if len(a.Shape) != 2 || !slices.Contains(a.Shape, 2) {
		return arrays.Edges{}, a.WrongShape("[2, edges] or [edges, 2]")
	}
	if a.Shape[0] != a.Shape[1] {
		byRow = a.Shape[1] == 2
	}
	count := a.Len / 2
	if err := arrays.CheckLimit("edges", count, arrays.MaxEdges); err != nil {
		return arrays.Edges{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	edges, err := arrays.MakeEdges(count)
	if err != nil {
		return edges, err
	}
	if byRow == a.Fortran {
		if err := a.Indices(edges.Sources, nodes); err != nil {
			return arrays.Edges{}, err
		}
		return edges, a.Indices(edges.Targets, nodes)
	}
	pairs := make([]int32, 4096)
	for first := 0; first < count; first += len(pairs) / 2 {
		pairs = pairs[:min(len(pairs), 2*(count-first))]
		if err := a.Indices(pairs, nodes); err != nil {
			return arrays.Edges{}, err
		}
		for i := range len(pairs) / 2 {
			edges.Sources[first+i], edges.Targets[first+i] = pairs[2*i], pairs[2*i+1]
		}
	}
	return edges, nil
}

// setNumberedClasses labels the nodes. A negative number or NaN is no class.
func setNumberedClasses(g *loading.Graph, source string, numbers []float64) error {
	names := make([]string, len(numbers))
	for node, number := range numbers {
		switch {
		case number < 0 || math.IsNaN(number):
		case number != math.Trunc(number) || number > 1<<53:
			return fault.Inputf("%s: node %d has class %v, but classes are whole numbers", source, node, number)
		default:
			names[node] = strconv.FormatInt(int64(number), 10)
		}
	}
	return g.SetClasses(source, names)
}

// assign puts a node in a split that the data gives.
func assign(g *loading.Graph, node int, split graph.Split) error {
	if g.Splits == nil {
		g.Splits = make([]graph.Split, len(g.Labels))
	}
	if uint(node) >= uint(len(g.Splits)) {
		return fault.Inputf("node %d does not exist: the nodes are numbered 0 to %d", node, len(g.Splits)-1)
	}
	if earlier := g.Splits[node]; earlier != graph.NoSplit && earlier != split {
		return fault.Inputf("node %d is in both %s and %s; keep it in one", node, earlier, split)
	}
	g.Splits[node] = split
	return nil
}
