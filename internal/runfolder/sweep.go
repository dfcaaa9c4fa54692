package runfolder

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// SweepRow is one finished run of a sweep: a cell of the grid under one seed.
type SweepRow struct {
	Run string `json:"run"` // its folder, relative to the sweep's

	Dataset         string `json:"dataset"`
	K               int    `json:"k"`
	GNN             string `json:"gnn"`
	Mode            string `json:"mode"`
	CompressionRate string `json:"compression_rate"` // empty without a student
	Workers         int    `json:"workers"`
	Device          string `json:"device"`
	Seed            uint64 `json:"seed"`

	LabelType   graph.LabelType `json:"label_type,omitempty"`
	Metric      string          `json:"metric"` // what chose the epochs
	CutFraction float64         `json:"cut_fraction"`
	// A teacher that several rows share gives each of them its figures.
	Teacher SweepModel `json:"teacher"`
	Student SweepModel `json:"student"` // zero without a student
	// WorkerPeakRSSMiB is that of the largest worker.
	WorkerPeakRSSMiB float64 `json:"worker_peak_rss_mib"`
	WallSeconds      float64 `json:"wall_seconds"`

	Warnings []string `json:"warnings,omitempty"` // the run's
}

// SweepModel is what a sweep keeps of a Model.
type SweepModel struct {
	Parameters   int     `json:"parameters"`
	ValAccuracy  float64 `json:"val_accuracy"`
	TestAccuracy float64 `json:"test_accuracy"`
	TestMacroF1  float64 `json:"test_macro_f1"`
	EpochSeconds float64 `json:"epoch_seconds"`
	// Without classes, the run's metric takes the place of accuracy.
	ValScore  *float64 `json:"val_score,omitempty"`
	TestScore *float64 `json:"test_score,omitempty"`
}

// Test returns the test score by the run's Yardstick.
func (m SweepModel) Test() float64 { return *cmp.Or(m.TestScore, &m.TestAccuracy) }

// Sweep returns the rows of a sweep's folder, which sweep.csv repeats.
func (f Folder) Sweep() Lines[SweepRow] { return Lines[SweepRow](f.join("sweep.jsonl")) }

// IsSweep reports whether the folder holds a sweep's rows rather than a run.
func (f Folder) IsSweep() bool { return exists(string(f.Sweep())) }

// WriteSweep writes sweep.jsonl and sweep.csv.
func (f Folder) WriteSweep(rows []SweepRow) error {
	scores := []string{"val_accuracy", "test_accuracy", "test_macro_f1"}
	if len(rows) > 0 && rows[0].LabelType != graph.ClassLabel {
		scores = []string{"val_" + rows[0].Metric, "test_" + rows[0].Metric}
	}
	figures := slices.Concat([]string{"parameters"}, scores, []string{"epoch_seconds"})
	header := []string{"dataset", "k", "gnn", "mode", "compression_rate", "workers", "device", "seed", "cut_fraction"}
	for _, role := range []Phase{Teacher, Student} {
		for _, figure := range figures {
			header = append(header, string(role)+"_"+figure)
		}
	}
	records := [][]string{append(header, "worker_peak_rss_mib", "wall_seconds", "run")}
	for _, r := range rows {
		record := cells(spreadsheet.SafeCell(r.Dataset), r.K, r.GNN, r.Mode, r.CompressionRate, r.Workers, r.Device, r.Seed, r.CutFraction)
		record = append(record, r.Teacher.cells(r.LabelType)...)
		student := r.Student.cells(r.LabelType)
		if r.Student.Parameters == 0 {
			clear(student)
		}
		record = append(record, student...)
		records = append(records, append(record, cells(r.WorkerPeakRSSMiB, r.WallSeconds, r.Run)...))
	}
	if err := f.Sweep().replace(rows); err != nil {
		return err
	}
	return WriteFile(f.join("sweep.csv"), func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records) })
}

func (m SweepModel) cells(labels graph.LabelType) []string {
	if labels == graph.ClassLabel {
		return cells(m.Parameters, m.ValAccuracy, m.TestAccuracy, m.TestMacroF1, m.EpochSeconds)
	}
	optional := func(score *float64) any {
		if score == nil {
			return ""
		}
		return *score
	}
	return cells(m.Parameters, optional(m.ValScore), optional(m.TestScore), m.EpochSeconds)
}

func cells(values ...any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return texts
}
