package runfolder

import (
	"encoding/csv"
	"fmt"
	"io"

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

	Metric      string  `json:"metric"` // what chose the epochs
	CutFraction float64 `json:"cut_fraction"`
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
}

// Sweep returns the rows of a sweep's folder, which sweep.csv repeats.
func (f Folder) Sweep() Lines[SweepRow] { return Lines[SweepRow](f.join("sweep.jsonl")) }

// IsSweep reports whether the folder holds a sweep's rows rather than a run.
func (f Folder) IsSweep() bool { return exists(string(f.Sweep())) }

// WriteSweep writes sweep.jsonl and sweep.csv.
func (f Folder) WriteSweep(rows []SweepRow) error {
	records := [][]string{{
		"dataset", "k", "gnn", "mode", "compression_rate", "workers", "device", "seed", "cut_fraction",
		"teacher_parameters", "teacher_val_accuracy", "teacher_test_accuracy", "teacher_test_macro_f1", "teacher_epoch_seconds",
		"student_parameters", "student_val_accuracy", "student_test_accuracy", "student_test_macro_f1", "student_epoch_seconds",
		"worker_peak_rss_mib", "wall_seconds", "run",
	}}
	for _, r := range rows {
		record := cells(spreadsheet.SafeCell(r.Dataset), r.K, r.GNN, r.Mode, r.CompressionRate, r.Workers, r.Device, r.Seed, r.CutFraction)
		record = append(record, r.Teacher.cells()...)
		record = append(record, r.Student.cells()...)
		records = append(records, append(record, cells(r.WorkerPeakRSSMiB, r.WallSeconds, r.Run)...))
	}
	if err := f.Sweep().replace(rows); err != nil {
		return err
	}
	return WriteFile(f.join("sweep.csv"), func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records) })
}

func (m SweepModel) cells() []string {
	if m.Parameters == 0 {
		return make([]string, 5)
	}
	return cells(m.Parameters, m.ValAccuracy, m.TestAccuracy, m.TestMacroF1, m.EpochSeconds)
}

func cells(values ...any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return texts
}
