package runfolder

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// Prediction is a row of predictions.csv, in the user's ids and class names.
type Prediction struct {
	Node    string
	Kind    string // empty when all nodes are of one kind
	OfRow   bool   // Node is the number of a row: of the edges, or of a database's labelled table
	Key     string // of that row, if its table has one
	Part    int
	Split   string // train, val, test or empty
	Label   string // empty when unlabelled
	Teacher string
	Student string // empty when there is no student

	// The figures are the last model's.
	Confidence    float32   // the probability of its class
	Score         float32   // its probability of the positive class, of two
	Low, High     float32   // bound a number; NaN if nothing does
	Probabilities []float32 // of each tag
}

// ID returns the node's id as the graph has it.
func (p *Prediction) ID() string { return cmp.Or(p.Key, graph.JoinID(p.Kind, p.Node)) }

var predictionColumns = []string{"node", "part", "split", "label", "teacher", "student"}

const probabilityPrefix = "p_"

// ProbabilityColumns names a column for each tag.
func ProbabilityColumns(tags []string) (names []string) {
	for _, tag := range tags {
		names = append(names, probabilityPrefix+tag)
	}
	return names
}

// figure returns the field for a column that follows predictionColumns, or nil for one of the Probabilities.
func (p *Prediction) figure(column string) *float32 {
	switch column {
	case "confidence":
		return &p.Confidence
	case "score":
		return &p.Score
	case "low":
		return &p.Low
	case "high":
		return &p.High
	}
	return nil
}

func (f Folder) predictions() string { return f.join("predictions.csv") }

// WritePredictions writes a row for each node, in the order of the nodes'
// numbers. figures names the last columns. The kind column is there when the rows have kinds.
func (f Folder) WritePredictions(rows iter.Seq[Prediction], figures []string) error {
	header := slices.Concat(predictionColumns, figures)
	for first := range rows {
		header = slices.Replace(header, 0, 1, spreadsheet.NodeHeader(first.Kind != "")...)
		if first.OfRow {
			header = slices.Replace(header, 0, 1, spreadsheet.RowHeader(first.Key != "")...)
		}
		break
	}
	return WriteFile(f.predictions(), func(w io.Writer) error {
		table := csv.NewWriter(w)
		_ = table.Write(header) // Error reports a failure
		var record []string
		for row := range rows {
			record = spreadsheet.AppendNode(record[:0], cmp.Or(row.Kind, row.Key), row.Node)
			record = append(record, strconv.Itoa(row.Part), row.Split, spreadsheet.SafeCell(row.Label),
				spreadsheet.SafeCell(row.Teacher), spreadsheet.SafeCell(row.Student))
			for i, column := range figures {
				figure := row.figure(column)
				if figure == nil {
					figure = &row.Probabilities[i]
				}
				record = append(record, spreadsheet.Figure(*figure))
			}
			_ = table.Write(record)
		}
		table.Flush()
		return table.Error()
	})
}

// ReadPredictions calls visit for each row, in the order of the nodes' numbers.
func (f Folder) ReadPredictions(visit func(Prediction) error) error {
	path := f.predictions()
	file, err := os.Open(path)
	if err != nil {
		return fault.Inputf("%w", err)
	}
	defer file.Close()
	table := csv.NewReader(file)
	table.ReuseRecord = true
	header, err := table.Read()
	begins := func(names []string) bool { return slices.Equal(header[:min(len(header), len(names))], names) }
	kinds, keys := begins(spreadsheet.NodeHeader(true)), begins(spreadsheet.RowHeader(true))
	if kinds || keys {
		header = slices.Delete(header, 1, 2)
	}
	ofRows := len(header) > 0 && header[0] == graph.Noun(true)
	if ofRows {
		header[0] = predictionColumns[0]
	}
	fixed := min(len(header), len(predictionColumns))
	figures := slices.Clone(header[fixed:])
	foreign := func(column string) bool {
		return new(Prediction).figure(column) == nil && !strings.HasPrefix(column, probabilityPrefix)
	}
	if err != nil || !slices.Equal(header[:fixed], predictionColumns) || len(figures) == 0 || slices.ContainsFunc(figures, foreign) {
		return fault.Inputf("%s does not begin with the columns that a run writes, %v", path, predictionColumns)
	}
	for {
		record, err := table.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fault.Inputf("%s: %w", path, err)
		}
		row, err := parsePrediction(record, kinds || keys, figures)
		if err != nil {
			line, _ := table.FieldPos(0)
			return fault.Inputf("%s line %d: %w", path, line, err)
		}
		row.OfRow = ofRows
		if keys {
			row.Key, row.Kind = row.Kind, ""
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func parsePrediction(record []string, kinds bool, figures []string) (Prediction, error) {
	kind := ""
	if kinds {
		kind = spreadsheet.CellText(record[1])
		record = slices.Delete(record, 1, 2)
	}
	part, err := strconv.Atoi(record[1])
	row := Prediction{
		Node: spreadsheet.CellText(record[0]), Kind: kind, Part: part, Split: record[2], Label: spreadsheet.CellText(record[3]),
		Teacher: spreadsheet.CellText(record[4]), Student: spreadsheet.CellText(record[5]),
	}
	for i, cell := range record[len(predictionColumns):] {
		value, cellErr := strconv.ParseFloat(cmp.Or(cell, "NaN"), 32)
		err = cmp.Or(err, cellErr)
		if figure := row.figure(figures[i]); figure != nil {
			*figure = float32(value)
		} else {
			row.Probabilities = append(row.Probabilities, float32(value))
		}
	}
	return row, err
}
