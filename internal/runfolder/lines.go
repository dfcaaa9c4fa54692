package runfolder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Epoch is a line of metrics.jsonl.
type Epoch struct {
	Phase   Phase   `json:"phase"`
	Part    *int    `json:"part,omitempty"` // in isolated mode
	Epoch   int     `json:"epoch"`          // from 1
	Loss    float64 `json:"loss"`
	Seconds float64 `json:"seconds"` // of the training step
	// The validation figures are set when the epoch was evaluated; ValMetric
	// only when something other than accuracy chooses the epoch.
	ValAccuracy *float64 `json:"val_accuracy,omitempty"`
	ValLoss     *float64 `json:"val_loss,omitempty"`
	ValMetric   *float64 `json:"val_metric,omitempty"`
}

// MemorySample is a line of memory.jsonl. The coordinator is sampled at the
// start of every phase, so a phase lasts until the first sample of the next.
type MemorySample struct {
	Seconds   float64 `json:"seconds"` // since the run began
	Process   string  `json:"process"` // a worker's name, or one of those below
	Phase     Phase   `json:"phase"`
	RSSMiB    float64 `json:"rss_mib"`
	DeviceMiB float64 `json:"device_mib,omitempty"` // on a worker's GPU
}

// The processes of a MemorySample that are not workers.
const (
	CoordinatorProcess = "coordinator"
	MetisProcess       = "metis" // the coordinator's child, while it cuts the graph
)

// Lines is the path of a file with one T a line, as JSON.
type Lines[T any] string

// Metrics returns metrics.jsonl.
func (f Folder) Metrics() Lines[Epoch] { return Lines[Epoch](f.join("metrics.jsonl")) }

// Memory returns memory.jsonl.
func (f Folder) Memory() Lines[MemorySample] { return Lines[MemorySample](f.join("memory.jsonl")) }

// Read returns the file's whole lines: a killed run may leave half of a last
// one. A missing file has none.
func (l Lines[T]) Read() ([]T, error) {
	text, err := os.ReadFile(string(l))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []T
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		var record T
		if err := json.Unmarshal(line, &record); err != nil {
			return nil, fault.Inputf("%s line %d: %w", l, len(records)+1, err)
		}
		records = append(records, record)
	}
	return records, nil
}

// Appender adds lines to a file, each as it comes.
type Appender[T any] struct {
	file    *os.File
	encoder *json.Encoder
}

// Open starts the file afresh with the kept records, and appends after them.
func (l Lines[T]) Open(kept []T) (*Appender[T], error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if len(kept) == 0 {
		flags |= os.O_TRUNC
	} else if err := l.replace(kept); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(string(l), flags, 0o666)
	if err != nil {
		return nil, err
	}
	return &Appender[T]{file, json.NewEncoder(file)}, nil
}

func (l Lines[T]) replace(records []T) error {
	return WriteFile(string(l), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, record := range records {
			if err := encoder.Encode(record); err != nil {
				return err
			}
		}
		return nil
	})
}

// Append writes one line.
func (a *Appender[T]) Append(record T) error { return a.encoder.Encode(record) }

// Close closes the file.
func (a *Appender[T]) Close() error { return a.file.Close() }
