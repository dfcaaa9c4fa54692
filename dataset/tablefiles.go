package dataset

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

func (o *Options) nodePaths() []string    { return slices.Concat([]string{o.Nodes}, o.MoreNodes) }
func (o *Options) edgePaths() []string    { return slices.Concat([]string{o.Edges}, o.MoreEdges) }
func (o *Options) featurePaths() []string { return slices.Concat([]string{o.Features}, o.MoreFeatures) }

// warnOfLackingColumns is for a table that has been read to its end.
func warnOfLackingColumns(t *table.Table, o *Options) {
	if len(t.Lacking) > 0 {
		o.warnf("%s has no column %q, so its rows have none there; in all, %d of the appended files lack a column",
			t.Lacking[0].Path, t.Lacking[0].Column, len(t.Lacking))
	}
}
