package runfolder

import (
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
	Node       string
	Kind       string // empty when all nodes are of one kind
	Part       int
	Split      string // train, val, test or empty
	Label      string // empty when unlabelled
	Teacher    string
	Student    string  // empty when there is no student
	Confidence float32 // the last model's probability for its answer
	Score      float32 // its probability of the positive class, of two
}

// ID returns the node's id as the graph has it.
func (p *Prediction) ID() string { return graph.JoinID(p.Kind, p.Node) }

var predictionColumns = []string{"node", "part", "split", "label", "teacher", "student", "confidence", "score"}

func (f Folder) predictions() string { return f.join("predictions.csv") }

// WritePredictions writes a row for each node, in the order of the nodes'
// numbers. The score column is there only when scored is set, and the kind column when the rows have kinds.
func (f Folder) WritePredictions(rows iter.Seq[Prediction], scored bool) error {
	header := slices.Clone(predictionColumns)
	if !scored {
		header = header[:len(header)-1]
	}
	for first := range rows {
		if first.Kind != "" {
			header = slices.Insert(header, 1, spreadsheet.KindColumn)
		}
		break
	}
	return WriteFile(f.predictions(), func(w io.Writer) error {
		table := csv.NewWriter(w)
		_ = table.Write(header) // Error reports a failure
		var record []string
		for row := range rows {
			record = spreadsheet.AppendNode(record[:0], row.Kind, row.Node)
			record = append(record, strconv.Itoa(row.Part), row.Split, spreadsheet.SafeCell(row.Label),
				spreadsheet.SafeCell(row.Teacher), spreadsheet.SafeCell(row.Student), spreadsheet.Number(row.Confidence))
			if scored {
				record = append(record, spreadsheet.Number(row.Score))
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
	kinds := len(header) > 1 && header[1] == spreadsheet.KindColumn
	if kinds {
		header = slices.Delete(header, 1, 2)
	}
	if err != nil || !slices.Equal(header, predictionColumns) && !slices.Equal(header, predictionColumns[:7]) {
		return fault.Inputf("%s does not begin with the columns that a run writes, %v", path, predictionColumns[:7])
	}
	for {
		record, err := table.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fault.Inputf("%s: %w", path, err)
		}
		row, err := parsePrediction(record, kinds)
		if err != nil {
			line, _ := table.FieldPos(0)
			return fault.Inputf("%s line %d: %w", path, line, err)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func parsePrediction(record []string, kinds bool) (Prediction, error) {
	kind := ""
	if kinds {
		kind = cellText(record[1])
		record = slices.Delete(record, 1, 2)
	}
	part, partErr := strconv.Atoi(record[1])
	confidence, confidenceErr := strconv.ParseFloat(record[6], 32)
	var score float64
	var scoreErr error
	if len(record) == len(predictionColumns) {
		score, scoreErr = strconv.ParseFloat(record[7], 32)
	}
	return Prediction{
		Node: cellText(record[0]), Kind: kind, Part: part, Split: record[2], Label: cellText(record[3]),
		Teacher: cellText(record[4]), Student: cellText(record[5]),
		Confidence: float32(confidence), Score: float32(score),
	}, errors.Join(partErr, confidenceErr, scoreErr)
}

// cellText undoes spreadsheet.SafeCell.
func cellText(cell string) string {
	if text, found := strings.CutPrefix(cell, "'"); found && spreadsheet.SafeCell(text) == cell {
		return text
	}
	return cell
}
