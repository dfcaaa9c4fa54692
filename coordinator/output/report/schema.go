package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// The measures of a drawing, in pixels.
const (
	boxWidth   = 230
	lineHeight = 19
	boxPadding = 8
	columnGap  = 90
	boxGap     = 16
	loopWidth  = 30
	// lineLetters fit in a box.
	lineLetters = 33
)

const (
	ink   colour = 0x1c2430
	white colour = 0xffffff
	cream colour = 0xfff8e6
)

// drawing shows a box for each table, to the left of those that its foreign keys name.
type drawing struct {
	Width, Height int
	Boxes         []*box
	Arrows        []arrow
}

// LeastWidth keeps the text legible; a wider drawing scrolls.
func (d *drawing) LeastWidth() int { return 2 * d.Width / 3 }

type box struct {
	Title               string
	X, Y, Width, Height int
	Colour, Fill        colour
	Dashed              bool
	Lines               []boxLine

	table   *runfolder.Table
	parents []*box // by foreign key, whose lines are the last
	depth   int    // its column, from the right, or -1 until that is known
}

type boxLine struct {
	Text   string
	Y      int
	Colour colour
	Strong bool
}

// arrow has two SVG paths.
type arrow struct {
	Curve, Head string
	Colour      colour
}

func (r *Run) schemaSection() section {
	tables := r.Summary.Graph.Tables
	if len(tables) == 0 {
		return section{}
	}
	header := []string{"table", "rows that are nodes", "time", "features from"}
	listed := table{Caption: "What was read of each table", Header: header, Folded: true}
	for _, t := range tables {
		nodes := missing
		if t.Nodes > 0 {
			nodes = count(t.Nodes)
		}
		listed.add(t.Name, nodes, timeOf(&t), cmp.Or(strings.Join(t.Columns, ", "), missing))
	}
	return section{
		Title:   "Schema",
		Text:    "An arrow is a foreign key. The shaded table has the label, and a dashed one is known only from the keys to it.",
		Drawing: drawSchema(tables), Tables: []table{listed},
	}
}

func timeOf(t *runfolder.Table) string {
	if len(t.TimeFrom) > 0 {
		return "from " + strings.Join(t.TimeFrom, ", ")
	}
	return cmp.Or(t.Time, "always known")
}

func drawSchema(tables []runfolder.Table) *drawing {
	d := &drawing{Boxes: newBoxes(tables)}
	setDepths(d.Boxes)
	var columns [][]*box // from the right
	for _, b := range d.Boxes {
		for len(columns) <= b.depth {
			columns = append(columns, nil)
		}
		columns[b.depth] = append(columns[b.depth], b)
		b.write(slices.ContainsFunc(tables, func(t runfolder.Table) bool { return t.Time != "" }))
	}
	columns = slices.DeleteFunc(columns, func(column []*box) bool { return column == nil }) // a circle of keys may skip one
	d.Width = len(columns)*(boxWidth+columnGap) - columnGap + loopWidth
	for _, column := range columns {
		d.Height = max(d.Height, heightOf(column))
	}
	for depth, column := range columns {
		// Arrows cross less where a box is level with its parents.
		slices.SortStableFunc(column, func(a, b *box) int { return a.parentLevel() - b.parentLevel() })
		spare := (d.Height - heightOf(column)) / len(column)
		y := (boxGap + spare) / 2
		for _, b := range column {
			b.X, b.Y = 1+(len(columns)-1-depth)*(boxWidth+columnGap), y
			y += b.Height + boxGap + spare
		}
	}
	for _, b := range d.Boxes {
		for key, parent := range b.parents {
			d.Arrows = append(d.Arrows, b.arrowTo(parent, b.Lines[len(b.Lines)-len(b.parents)+key]))
		}
	}
	return d
}

// newBoxes gives each table that keys name a colour, which their arrows share.
func newBoxes(tables []runfolder.Table) []*box {
	boxes, byName, coloured := make([]*box, len(tables)), map[string]*box{}, 0
	for i, t := range tables {
		boxes[i] = &box{Title: t.Name, Width: boxWidth, Colour: grey, Fill: white, Dashed: t.Implied, table: &tables[i], depth: -1}
		byName[t.Name] = boxes[i]
	}
	for _, b := range boxes {
		for _, key := range b.table.ForeignKeys {
			parent := cmp.Or(byName[key.Table], b)
			if parent.Colour == grey {
				parent.Colour = nth(coloured)
				coloured++
			}
			b.parents = append(b.parents, parent)
		}
	}
	return boxes
}

// setDepths puts a table without foreign keys beside its nearest child, so that fewer arrows pass behind a box.
func setDepths(boxes []*box) {
	nearest := map[*box]int{}
	for _, b := range boxes {
		depth := b.findDepth()
		for _, parent := range b.parents {
			nearest[parent] = min(cmp.Or(nearest[parent], depth), depth)
		}
	}
	for parent, depth := range nearest {
		if len(parent.parents) == 0 {
			parent.depth = depth - 1
		}
	}
}

// findDepth takes a key that closes a circle to lead no further.
func (b *box) findDepth() int {
	if b.depth >= 0 {
		return b.depth
	}
	b.depth = 0
	depth := 0
	for _, parent := range b.parents {
		if parent != b {
			depth = max(depth, parent.findDepth()+1)
		}
	}
	b.depth = depth
	return depth
}

// write fills the box with its lines.
func (b *box) write(timed bool) {
	t := b.table
	add := func(c colour, text string) {
		if letters := []rune(text); len(letters) > lineLetters {
			text = string(letters[:lineLetters-1]) + "…"
		}
		b.Lines = append(b.Lines, boxLine{Text: text, Y: boxPadding/2 + (len(b.Lines)+1)*lineHeight, Colour: c, Strong: b.Lines == nil})
	}
	add(ink, t.Name)
	if t.Label != "" {
		b.Fill = cream
		add(ink, "label: "+t.Label)
	}
	if t.Key != "" {
		add(slate, "key: "+t.Key)
	}
	if timed && !t.Implied {
		add(slate, "time: "+timeOf(t))
	}
	for i, key := range t.ForeignKeys {
		add(b.parents[i].Colour, key.Column+" → "+key.Table)
	}
	b.Height = len(b.Lines)*lineHeight + 2*boxPadding
}

func heightOf(column []*box) (height int) {
	for _, b := range column {
		height += b.Height + boxGap
	}
	return height
}

func (b *box) parentLevel() (level int) {
	for _, parent := range b.parents {
		level += parent.Y / len(b.parents)
	}
	return level
}

// arrowTo leads from a key's line to the parent's name: across the gap between them, or round the right of one column.
func (b *box) arrowTo(parent *box, line boxLine) arrow {
	const middle, head = 4, 8 // of a line of text, above its base; the length of an arrow's head
	fromX, fromY, toY := b.X+boxWidth, b.Y+line.Y-middle, parent.Y+parent.Lines[0].Y-middle
	tip, side, bend, leaves := parent.X, -1, columnGap/2, 1
	switch {
	case parent.X == b.X:
		tip, side, bend = parent.X+boxWidth, 1, loopWidth-head
	case parent.X < b.X:
		tip, side, fromX, leaves = parent.X+boxWidth, 1, b.X, -1
	}
	toX := tip + side*head
	return arrow{
		Curve:  fmt.Sprintf("M%d %d C%d %[2]d %[4]d %[5]d %[6]d %[5]d", fromX, fromY, fromX+leaves*bend, toX+side*bend, toY, toX),
		Head:   fmt.Sprintf("M%d %d l%d %d v%d z", tip, toY, side*head, -head/2, head),
		Colour: parent.Colour,
	}
}
