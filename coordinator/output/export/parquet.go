package export

import (
	"context"
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// Parquet writes the run's predictions, or its recommendations, with a type for each column.
func Parquet(_ context.Context, r Request, stdout io.Writer) error {
	if r.Role != "" || r.Part >= 0 {
		return fault.Inputf("--model and --part choose a model, and the table has the answers of all; leave them out")
	}
	summary, err := r.Run.ReadSummary()
	if err != nil {
		return err
	}
	table, err := r.Run.OpenAnswers()
	if err != nil {
		return fault.Inputf("%w", err)
	}
	defer table.Close()
	amounts := summary.Graph.LabelType == dataset.NumberLabel
	if err := r.Write(r.Out, func(w io.Writer) error { return spreadsheet.ToParquet(w, table, amounts) }); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "Wrote %s\n", r.Out)
	return err
}
