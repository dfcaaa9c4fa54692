package report

import (
	"image"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func TestAnySchemaIsDrawnWithoutOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tables, keys := make([]runfolder.Table, rapid.IntRange(1, 8).Draw(t, "tables")), 0
		for i := range tables {
			tables[i].Name = strconv.Itoa(i)
			for _, parent := range rapid.SliceOfN(rapid.IntRange(0, len(tables)-1), 0, 3).Draw(t, "parents") {
				tables[i].ForeignKeys = append(tables[i].ForeignKeys, runfolder.ForeignKey{Column: "key", Table: strconv.Itoa(parent)})
				keys++
			}
		}
		d := drawSchema(tables)
		require.Len(t, d.Arrows, keys)
		var placed []image.Rectangle
		for _, b := range d.Boxes {
			area := image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Height)
			require.True(t, area.In(image.Rect(0, 0, d.Width, d.Height)))
			for _, other := range placed {
				require.False(t, area.Overlaps(other))
			}
			placed = append(placed, area)
		}
	})
}
