package dataset

import "github.com/kerf-gnn/kerf/dataset/internal/table"

// memoryTables stand in for the files of --nodes and --edges when those are a graph file or a matrix.
type memoryTables struct {
	nodesPath string
	nodes     *table.Memory // nil when the nodes have a table of their own
	// edges names the ends by the nodes' ids.
	edges func(index *idIndex) *table.Memory
}

// nodesAt returns nil for a path that is read as a file. It may be called on nil.
func (m *memoryTables) nodesAt(path string) *table.Memory {
	if m == nil || path != m.nodesPath {
		return nil
	}
	return m.nodes
}

// edgesOf returns nil if the edges are read from a file. It may be called on nil.
func (m *memoryTables) edgesOf(index *idIndex) *table.Memory {
	if m == nil {
		return nil
	}
	return m.edges(index)
}
