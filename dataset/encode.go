package dataset

import (
	"cmp"
	"context"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spread"
)

const (
	// randomWidth is the length of the vectors that a graph without features gets.
	randomWidth = 128
	// encodeBatch is the number of nodes in one piece of the matrix.
	encodeBatch = 2048
)

// input is where a Column's cells come from. With neither field they are the ids.
type input struct {
	field  *field
	matrix *Features
}

// inventFeatures gives each node a random vector that depends on its id alone,
// so that prediction can make it again whatever became of the edges.
func (g *Graph) inventFeatures(ctx context.Context, o *Options) error {
	g.Encoding = cmp.Or(g.Encoding, &Encoding{Version: encodingVersion})
	g.Encoding.Columns = []Column{{Name: "id", Kind: KindRandom, Width: randomWidth}}
	o.notef("the nodes have no features: each gets a fixed random vector of %d numbers, made from its id", randomWidth)
	return g.encode(ctx, []input{{}}, o)
}

// encode makes the graph's features from one input for each of its encoding's columns.
func (g *Graph) encode(ctx context.Context, inputs []input, o *Options) error {
	nodes, width := len(g.Labels), g.Encoding.Width()
	if err := checkLimit("features", width, MaxFeatures); err != nil {
		return err
	}
	if only := inputs[0].matrix; len(inputs) == 1 && only != nil && only.Cols == width {
		g.Features = *only
		if only.Sparse() {
			g.Features = tidy(*only)
		}
		return nil
	}
	if g.Encoding.featureless() && int64(nodes)*int64(width) > MaxValues {
		return errTooManyValues
	}
	coders := g.Encoding.coders()
	for i, in := range inputs {
		if in.field == nil {
			continue
		}
		if err := coders[i].adaptTo(in.field, o); err != nil {
			return err
		}
	}
	pieces := make([]*Features, (nodes-1)/encodeBatch+1)
	errs := make([]error, len(pieces))
	spread.Over(len(pieces), 1, func(first, end int) {
		rows := Features{Cols: width}
		for i := first; i < end && ctx.Err() == nil; i++ {
			rows = Features{Cols: width, Offsets: append(rows.Offsets[:0], 0), Columns: rows.Columns[:0], Values: rows.Values[:0]}
			for node := i * encodeBatch; node < min((i+1)*encodeBatch, nodes); node++ {
				if errs[i] = g.encodeRow(&rows, node, coders, inputs); errs[i] != nil {
					return
				}
			}
			pieces[i] = new(compact(&rows))
		}
	})
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return err
	}
	for i := range coders {
		if unseen := coders[i].unseen.Load(); unseen > 0 && o.Predicting {
			o.warnf("column %q has %d values that training did not see; they count as missing", coders[i].Name, unseen)
		}
	}
	var err error
	g.Features, err = join(pieces)
	return err
}

// adaptTo takes up how a file writes the column's numbers and dates.
func (c *coder) adaptTo(f *field, o *Options) error {
	c.notation = f.sheet.Notation.Alone()
	switch {
	case c.Kind == KindDate:
		c.findOrder(f.cells(nil))
	case o.Encoding == nil: // fitting has just checked these cells
	case c.Kind == KindNumber:
		if node, err := c.checkGrouping(f.cells(nil)); err != nil {
			return f.errorf(node, "%v", err)
		}
	case c.Kind == KindHashed && c.Format == "" && mostlyWholeNumbers(samplePresent(f.cells(nil))):
		o.warnf("the model does not say how column %q wrote its codes in training, and 12 is another code to it than 12.0; "+
			"write them as they were then, or train again", c.Name)
	}
	return nil
}

func mostlyWholeNumbers(cells []string) bool {
	return len(cells) > 0 && most(cells, func(cell string) bool { return isWhole(plainSpelling(cell)) })
}

func (e *Encoding) coders() []coder {
	coders, first := make([]coder, len(e.Columns)), 0
	for i := range coders {
		coders[i].Column, coders[i].first = &e.Columns[i], first
		if coders[i].Kind == KindCategory {
			coders[i].categories = newCategoryIndex(coders[i].Categories)
		}
		first += e.Columns[i].Width
	}
	return coders
}

func (g *Graph) encodeRow(rows *Features, node int, coders []coder, inputs []input) error {
	for i, in := range inputs {
		switch {
		case in.field != nil:
			if err := coders[i].encode(rows, in.field.cell(node)); err != nil {
				return in.field.errorf(node, "%v", err)
			}
		case in.matrix != nil:
			coders[i].copyRow(rows, in.matrix, node)
		default:
			coders[i].encodeID(rows, g.ID(node))
		}
	}
	rows.EndRow()
	return nil
}

// compact copies a sparse matrix into whichever layout is smaller.
func compact(f *Features) Features {
	if mostlyZero(int64(len(f.Values)), f.Rows, f.Cols) {
		return graph.Concat(f)
	}
	return f.ToDense()
}

// join stacks pieces into the layout that suits them all.
func join(pieces []*Features) (Features, error) {
	var nonZero int64
	rows, like := 0, Features{Cols: pieces[0].Cols}
	for _, piece := range pieces {
		count, _ := graph.Inspect(piece.Values)
		nonZero, rows = nonZero+int64(count), rows+piece.Rows
	}
	stored := int64(rows) * int64(like.Cols)
	if mostlyZero(nonZero, rows, like.Cols) {
		like.Offsets, stored = []int32{0}, nonZero
	}
	if stored > MaxValues {
		return Features{}, errTooManyValues
	}
	return graph.Concat(append([]*Features{&like}, pieces...)...), nil
}
