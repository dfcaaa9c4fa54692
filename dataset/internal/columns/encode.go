package columns

import (
	"cmp"
	"context"
	"runtime"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

const (
	// encodeBatch is the number of nodes in one piece of the matrix.
	encodeBatch = 512
	// batchesPerCore are made before they join the matrix.
	batchesPerCore = 8
)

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
	builder := arrays.NewBuilder(nodes, width)
	round := batchesPerCore * encodeBatch * runtime.GOMAXPROCS(0)
	for first := 0; first < nodes; first += round {
		pieces, err := encodeRows(first, min(first+round, nodes), width, func(rows *graph.Features, node int) error {
			return encodeRow(rows, node, known.ID, coders, inputs)
		})
		for i := 0; i < len(pieces) && err == nil; i++ {
			err = builder.AddMatrix(&pieces[i])
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return graph.Features{}, err
		}
	}
	for i := range coders {
		if unseen := coders[i].unseen.Load(); unseen > 0 && trained {
			warnf("column %q has %d values that training did not see; they count as missing", coders[i].Name, unseen)
		}
	}
	return builder.Finish()
}

// encodeRows returns the features of the nodes from first up to end, in pieces that it makes on every core.
func encodeRows(first, end, width int, encode func(rows *graph.Features, node int) error) ([]graph.Features, error) {
	pieces := make([]graph.Features, (end-first-1)/encodeBatch+1)
	errs := make([]error, len(pieces))
	spread.Over(len(pieces), 1, func(firstPiece, endPiece int) {
		rows := graph.Features{Cols: width}
		for i := firstPiece; i < endPiece; i++ {
			rows = graph.Features{Cols: width, Offsets: append(rows.Offsets[:0], 0), Columns: rows.Columns[:0], Values: rows.Values[:0]}
			for node := first + i*encodeBatch; node < min(first+(i+1)*encodeBatch, end); node++ {
				scratch.Visit()
				if errs[i] = encode(&rows, node); errs[i] != nil {
					return
				}
			}
			pieces[i] = arrays.Compact(&rows)
		}
	})
	return pieces, cmp.Or(errs...)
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
		if coders[i].Categories != nil {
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
