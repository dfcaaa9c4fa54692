package predict

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kerf-gnn/kerf/cmd/internal/outfile"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
	"github.com/kerf-gnn/kerf/models"
)

// Table says which answers to write, and where.
type Table struct {
	Source
	Out    string   // empty for standard output
	IDs    []string // nil for every node
	Logits bool
	// Probabilities adds a column for each class.
	Probabilities bool
}

// tableHeader matches the beginning of any table of answers.
var tableHeader = regexp.MustCompile(`^.*,prediction\b`)

// Write predicts, writes the table, and reports time and memory to notes.
func (t Table) Write(ctx context.Context, stdout, notes io.Writer) error {
	guard, err := t.guardOut(tableHeader)
	if err != nil {
		return err
	}
	end, err := scratch.Within(t.MemoryBudget)
	if err != nil {
		return err
	}
	defer end()
	began := time.Now()
	t.use = t.checkModel
	p, err := t.open(ctx, notes, true)
	if err != nil {
		return err
	}
	loaded := time.Now()
	logits, err := p.logits(ctx, t.IDs)
	if err != nil {
		return err
	}
	computed := time.Now()
	if err := p.model.CheckLogits(logits); err != nil {
		return err
	}
	scores := p.newScorer(len(logits)/p.model.Spec.Classes, notes)
	write := func(w io.Writer) error { return t.writeRows(ctx, w, p, logits, scores) }
	if err := t.deliver(guard, stdout, p.model.Amount != nil, write); err != nil {
		return err
	}
	scores.print(notes)
	fmt.Fprint(notes, scratch.Report())
	fmt.Fprintf(notes, "predicted %d %ss in %.1f ms: loading %.1f ms, inference %.1f ms, writing %.1f ms; peak memory %.1f MiB\n",
		len(logits)/p.model.Spec.Classes, p.model.Encoding.Noun(), milliseconds(time.Since(began)), milliseconds(loaded.Sub(began)),
		milliseconds(computed.Sub(loaded)), milliseconds(time.Since(computed)), peakMiB())
	return nil
}

func (t Table) checkModel(model *models.Model) error {
	if t.Probabilities && model.Amount != nil {
		return fault.Inputf("--probabilities are of classes, and the model gives a number, whose interval is in low and high")
	}
	return model.CheckClassifies()
}

// addsProbabilities is false for tags, which always have theirs.
func (t Table) addsProbabilities(model *models.Model) bool {
	return t.Probabilities && model.LabelType == dataset.ClassLabel
}

// guardOut refuses flags that ask for no rows, or for a file that is no earlier table with this header.
func (t Table) guardOut(header *regexp.Regexp) (outfile.Guard, error) {
	wrote := func(path string) bool { return outfile.Begins(header)(path) || spreadsheet.IsOwnParquet(path) }
	guard := outfile.Guard{Inputs: append(t.Data.Paths(), t.Model, t.Part), Wrote: wrote}
	if t.IDs != nil && len(t.IDs) == 0 {
		return guard, fault.Inputf("--ids is empty; list some ids, or leave it out to predict every node")
	}
	return guard, guard.Check(t.Out)
}

// deliver sends a CSV table to the file, or without one to stdout. amounts says that its predictions are numbers.
func (t Table) deliver(guard outfile.Guard, stdout io.Writer, amounts bool, write func(io.Writer) error) error {
	switch {
	case t.Out == "":
		return write(stdout)
	case !strings.EqualFold(filepath.Ext(t.Out), ".parquet"):
		return guard.Write(t.Out, write)
	}
	text, err := scratch.Create(0) // the columns' types follow from all their cells
	if err != nil {
		return err
	}
	defer text.Close()
	if err := write(text); err != nil {
		return err
	}
	return guard.Write(t.Out, func(w io.Writer) error { return spreadsheet.ToParquet(w, text, amounts) })
}

func milliseconds(d time.Duration) float64 { return 1000 * d.Seconds() }

func (p *predictor) logits(ctx context.Context, ids []string) (logits []float32, err error) {
	if ids == nil {
		err = p.withinBudget(func() error {
			logits, err = p.model.Logits(ctx, p.graph)
			return err
		})
		return logits, err
	}
	nodes, err := p.findTyped("--ids", ids)
	if err != nil {
		return nil, err
	}
	err = p.withinBudget(func() error {
		logits, err = p.model.LogitsOf(ctx, p.graph, nodes)
		return err
	})
	return logits, err
}

// findTyped is findAll with a hint at a misspelt id. That search reads every id, which a server could not afford.
func (p *predictor) findTyped(flag string, ids []string) ([]int32, error) {
	nodes, err := p.findAll(flag, ids)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, dataset.Lookalike(ids[len(nodes)], p.ids()))
	}
	return nodes, nil
}

func (t Table) header(model *models.Model) []string {
	names := spreadsheet.NodeHeader(model.Encoding.HasKinds())
	if model.Encoding.AnswersRows() {
		names = spreadsheet.RowHeader(model.Encoding.OfTables().Keyed())
	}
	names = slices.Concat(names, []string{"prediction"}, model.FigureNames())
	if t.addsProbabilities(model) {
		names = append(names, runfolder.ProbabilityColumns(model.Classes)...)
	}
	for i := 0; t.Logits && i < len(model.Classes); i++ {
		names = append(names, "logit_"+model.Classes[i])
	}
	return names
}

func (t Table) writeRows(ctx context.Context, w io.Writer, p *predictor, logits []float32, scores *scorer) error {
	table, record, classes := csv.NewWriter(w), t.header(p.model), p.model.Classes
	var probabilities []float32
	err := table.Write(record)
	for row, answer := range p.model.EachAnswer(logits) {
		if err != nil || ctx.Err() != nil {
			break
		}
		node := int32(row)
		if t.IDs != nil {
			node, _ = p.find(t.IDs[row])
		}
		kind, own := graph.SplitID(p.graph.ID(int(node)), p.model.Encoding.HasKinds())
		if p.model.Encoding.OfTables().Keyed() {
			kind, own = own, strconv.Itoa(int(node))
		}
		record = spreadsheet.AppendNode(record[:0], kind, own)
		record = append(record, spreadsheet.SafeCell(p.model.Text(answer)))
		for _, figure := range p.model.Figures(answer) {
			record = append(record, spreadsheet.Figure(figure))
		}
		if t.addsProbabilities(p.model) {
			probabilities = p.model.Probabilities(probabilities[:0], logits[row*len(classes):][:len(classes)])
		}
		for _, probability := range probabilities {
			record = append(record, spreadsheet.Figure(probability))
		}
		scores.add(node, answer)
		for i := 0; t.Logits && i < len(classes); i++ {
			record = append(record, spreadsheet.Number(logits[row*len(classes)+i]))
		}
		err = table.Write(record)
	}
	table.Flush()
	return errors.Join(table.Error(), ctx.Err())
}
