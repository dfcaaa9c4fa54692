package columns

import (
	"cmp"
	"context"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// encodeBatch is the number of nodes in one piece of the matrix.
const encodeBatch = 2048

// Warnf receives a warning for the user.
type Warnf func(format string, args ...any)

// Input is where a Column's cells come from. With neither field they are the ids.
type Input struct {
	Field  *Field
	Matrix *graph.Features
}

// Encode makes the nodes' features from one input for each of e's columns. trained says that e was fitted to other data.
func Encode(ctx context.Context, e *Encoding, trained bool, known Nodes, inputs []Input, warnf Warnf) (graph.Features, error) {
	nodes, width := len(known.Labels), e.ownWidth()
	if err := arrays.CheckLimit("features", width, arrays.MaxFeatures); err != nil {
		return graph.Features{}, err
	}
	if width == 0 {
		return graph.Features{Rows: nodes}, nil
	}
	if only := inputs[0].Matrix; len(inputs) == 1 && only != nil && only.Cols == width {
		if only.Sparse() {
			return arrays.Tidy(*only), nil
		}
		return *only, nil
	}
	if e.Featureless() && int64(nodes)*int64(width) > arrays.MaxValues {
		return graph.Features{}, arrays.ErrTooManyValues
	}
	coders := e.coders()
	for i, in := range inputs {
		if in.Field == nil {
			continue
		}
		if err := coders[i].adaptTo(in.Field, trained, warnf); err != nil {
			return graph.Features{}, err
		}
	}
	pieces := make([]*graph.Features, (nodes-1)/encodeBatch+1)
	errs := make([]error, len(pieces))
	spread.Over(len(pieces), 1, func(first, end int) {
		rows := graph.Features{Cols: width}
		for i := first; i < end && ctx.Err() == nil; i++ {
			rows = graph.Features{Cols: width, Offsets: append(rows.Offsets[:0], 0), Columns: rows.Columns[:0], Values: rows.Values[:0]}
			for node := i * encodeBatch; node < min((i+1)*encodeBatch, nodes); node++ {
				if errs[i] = encodeRow(&rows, node, known.ID, coders, inputs); errs[i] != nil {
					return
				}
			}
			pieces[i] = new(arrays.Compact(&rows))
		}
	})
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return graph.Features{}, err
	}
	for i := range coders {
		if unseen := coders[i].unseen.Load(); unseen > 0 && trained {
			warnf("column %q has %d values that training did not see; they count as missing", coders[i].Name, unseen)
		}
	}
	return arrays.Join(pieces)
}

// adaptTo takes up how a file writes the column's numbers and dates.
func (c *coder) adaptTo(f *Field, trained bool, warnf Warnf) error {
	c.notation = f.Sheet.Notation.Alone()
	switch {
	case c.Kind == KindDate:
		c.findOrder(f.Cells(nil))
	case !trained: // fitting has just checked these cells
	case c.Kind == KindNumber:
		if node, err := c.checkGrouping(f.Cells(nil)); err != nil {
			return f.Errorf(node, "%v", err)
		}
	case c.Kind == KindHashed && c.Format == "" && Most(SamplePresent(f.Cells(nil)), isWholeNumber):
		warnf("the model does not say how column %q wrote its codes in training, and 12 is another code to it than 12.0; "+
			"write them as they were then, or train again", c.Name)
	}
	return nil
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

func encodeRow(rows *graph.Features, node int, id func(int) string, coders []coder, inputs []Input) error {
	for i, in := range inputs {
		switch {
		case in.Field != nil:
			if err := coders[i].encode(rows, in.Field.Cell(node)); err != nil {
				return in.Field.Errorf(node, "%v", err)
			}
		case in.Matrix != nil:
			coders[i].copyRow(rows, in.Matrix, node)
		default:
			coders[i].encodeID(rows, id(node))
		}
	}
	rows.EndRow()
	return nil
}
