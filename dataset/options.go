package dataset

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/benchmarks"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
)

// Options says which data to load and how: a Dataset, or tables of Nodes, Edges and Features with the roles of
// their columns. [loading.Flags] explains every field.
type Options loading.Flags

// SchemaFinder is the type of the options' FindSchema.
type SchemaFinder = loading.SchemaFinder

// Paths lists the files and folders that Load may read, so that a command can keep from writing over them.
func (o *Options) Paths() []string {
	paths := slices.Concat([]string{benchmarks.Source(o.Dataset, o.DataDir), o.Nodes}, o.MoreNodes,
		[]string{o.Edges}, o.MoreEdges, []string{o.Features}, o.MoreFeatures, []string{o.Tables}, o.MoreTables, []string{o.Schema})
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
