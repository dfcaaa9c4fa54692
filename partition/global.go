package partition

import "github.com/kerf-gnn/kerf/dataset"

// ReadGlobalEdges returns a part's nodes, and those of their incoming edges that a view keeps, cut ones too.
// The sources are global numbers.
func (f *Folder) ReadGlobalEdges(index int, view View) ([]int32, dataset.Adjacency, error) {
	part, err := ReadPartEdges(f.PartPath(index))
	if err != nil {
		return nil, dataset.Adjacency{}, err
	}
	numbers := view.globalNumbers(nil, part.Nodes, part.Splits, part.Stages)
	numbers = view.globalNumbers(numbers, part.Halo, part.HaloSplits, part.HaloStages)
	edges := part.Adjacency
	for row := range part.Nodes {
		sources := edges.SourcesOf(row)
		for i, source := range sources {
			sources[i] = numbers[source]
			if numbers[row] == leftOut {
				sources[i] = leftOut
			}
		}
	}
	edges.Remove(func(edge int32) bool { return edges.Sources[edge] == leftOut })
	return part.Nodes, edges, nil
}

// globalNumbers appends nodes to numbers, with leftOut for those that the view does not keep.
func (v *View) globalNumbers(numbers, nodes []int32, splits []dataset.Split, stages []dataset.Stage) []int32 {
	for row, node := range nodes {
		if !v.keeps(splits, stages, row) {
			node = leftOut
		}
		numbers = append(numbers, node)
	}
	return numbers
}

// GlobalEdgeBytes returns the memory that ReadGlobalEdges takes for all the parts. That of the edges may lie in files.
func (f *Folder) GlobalEdgeBytes() (rows, edges int64) {
	const perRow, perHaloRow = 20, 14
	perEdge := int64(4)
	if f.Graph.Weighted {
		perEdge *= 2
	}
	for _, part := range f.Parts {
		rows += perRow*int64(part.Nodes) + perHaloRow*int64(part.Halo)
		edges += perEdge * int64(part.Edges)
	}
	return rows, edges
}
