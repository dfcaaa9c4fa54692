package benchmarks

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// planetoidValidation is the number of nodes after the training nodes that validate.
const planetoidValidation = 500

// planetoid is the start that the paths of one data set's files share, such as "data/ind.cora.".
type planetoid string

// read assembles the graph: allx and ally hold the first nodes, of which the
// rows of y train; row i of tx and ty is the node on line i of test.index.
func (p planetoid) read(ctx context.Context, name string, o *loading.Options) (*loading.Graph, error) {
	known, knownClasses, err := p.readNodes(ctx, "allx", "ally")
	if err != nil {
		return nil, err
	}
	tested, testClasses, err := p.readNodes(ctx, "tx", "ty")
	if err != nil {
		return nil, err
	}
	trainClasses, err := p.readClasses(ctx, "y")
	if err != nil {
		return nil, err
	}
	edges, listed, err := p.readEdges()
	if err != nil {
		return nil, err
	}
	nodes := max(listed, known.Rows+tested.Rows)
	testNodes, err := p.readTestNodes(known.Rows, nodes)
	if err != nil {
		return nil, err
	}
	if len(testNodes) != tested.Rows || tested.Cols != known.Cols || len(trainClasses) > known.Rows {
		return nil, fault.Inputf("%s*: the files do not belong together: allx is %dx%d, tx %dx%d, y has %d rows and test.index %d",
			p, known.Rows, known.Cols, tested.Rows, tested.Cols, len(trainClasses), len(testNodes))
	}

	// A node in neither matrix takes an empty row, put after both.
	blank := graph.Features{Rows: 1, Cols: known.Cols, Offsets: []int32{0, 0}}
	stacked := graph.Concat(&known, &tested, &blank)
	rows := slices.Repeat([]int32{int32(stacked.Rows - 1)}, nodes)
	classes := slices.Repeat([]float64{graph.Unlabelled}, nodes)
	splits := make([]graph.Split, nodes)
	for node := range known.Rows {
		rows[node], classes[node] = int32(node), knownClasses[node]
		if node < len(trainClasses) {
			splits[node] = graph.Train
		} else if node < len(trainClasses)+planetoidValidation {
			splits[node] = graph.Validation
		}
	}
	for i, node := range testNodes {
		rows[node], classes[node], splits[node] = int32(known.Rows+i), testClasses[i], graph.Test
	}
	g, err := loading.NewGraph(arrays.Tidy(stacked.Select(rows)), edges, o.Directed)
	if err != nil {
		return nil, fmt.Errorf("%sgraph: %w", p, err)
	}
	g.Name, g.Splits = name, splits
	if err := o.CheckSplitIndex(string(p)+"*", 1); err != nil {
		return nil, err
	}
	return g, setNumberedClasses(g, string(p)+"ally", classes)
}

func (p planetoid) unpickle(part string) (npy.Pickled, error) {
	data, err := os.ReadFile(string(p) + part)
	if err != nil {
		return npy.Pickled{}, fault.Inputf("%w", err)
	}
	return npy.Unpickle(string(p)+part, data)
}

func (p planetoid) readNodes(ctx context.Context, featurePart, classPart string) (graph.Features, []float64, error) {
	pickled, err := p.unpickle(featurePart)
	if err != nil {
		return graph.Features{}, nil, err
	}
	rows, cols, open, err := pickled.Sparse()
	if err != nil {
		return graph.Features{}, nil, err
	}
	features, err := arrays.ReadCompressed(open, rows, cols, true)
	if err != nil {
		return graph.Features{}, nil, err
	}
	classes, err := p.readClasses(ctx, classPart)
	if err == nil && len(classes) != rows {
		err = fault.Inputf("%s%s has %d rows, but %s has %d", p, classPart, len(classes), featurePart, rows)
	}
	return features, classes, err
}

// readClasses returns the column of the one in each row, or NaN.
func (p planetoid) readClasses(ctx context.Context, part string) ([]float64, error) {
	pickled, err := p.unpickle(part)
	if err != nil {
		return nil, err
	}
	a := pickled.Array()
	if a.Len == 0 {
		return nil, a.WrongShape("[nodes, classes]")
	}
	return readOneHot(ctx, a)
}

// readEdges also returns how many nodes have a list of neighbours.
func (p planetoid) readEdges() (arrays.Edges, int, error) {
	pickled, err := p.unpickle("graph")
	if err != nil {
		return arrays.Edges{}, 0, err
	}
	sources, lists, err := pickled.Lists()
	var edges arrays.Edges
	for i, source := range sources {
		for _, target := range lists[i] {
			edges.Add(int32(source), int32(target))
		}
	}
	return edges, len(sources), err
}

func (p planetoid) readTestNodes(first, end int) ([]int, error) {
	text, err := os.ReadFile(string(p) + "test.index")
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	var nodes []int
	for i, field := range strings.Fields(string(text)) {
		node, err := strconv.Atoi(field)
		if err != nil || node < first || node >= end {
			return nil, fault.Inputf("%stest.index line %d: %q is not a node from %d to %d", p, i+1, field, first, end-1)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}
