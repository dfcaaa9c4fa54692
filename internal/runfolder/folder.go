// Package runfolder names, writes and reads the files that a run or a sweep
// leaves behind.
package runfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Folder is the path of a run's folder.
type Folder string

// Phase is a stretch of a run. Teacher and Student also name the two models.
type Phase string

// The phases, in order.
const (
	Load       Phase = "load"
	Partition  Phase = "partition"
	Race       Phase = "race"
	Teacher    Phase = "teacher"
	Student    Phase = "student"
	Comparison Phase = "baselines"
	Inference  Phase = "inference"
)

// Create makes a folder that holds nothing yet. It refuses one that does.
func Create(path string) (Folder, error) {
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fault.Inputf("--out: %w; name a new folder", err)
	}
	folder := Folder(path)
	taken := fault.Inputf("--out %s is not empty, and nothing is ever overwritten; name a new folder", path)
	if folder.begun() && !folder.Finished() {
		return "", fmt.Errorf("%w, or go on with the unfinished run there by `coordinator resume %s`", taken, path)
	}
	if len(entries) > 0 {
		return "", taken
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return "", fault.Inputf("--out: %w", err)
	}
	// Of two runs that start at once, only one can make this.
	if err := os.Mkdir(folder.Logs(), 0o777); errors.Is(err, fs.ErrExist) {
		return "", taken
	} else if err != nil {
		return "", fault.Inputf("--out: %w", err)
	}
	return folder, nil
}

// CheckBegun refuses a path at which no run has begun, and says what is there instead.
func (f Folder) CheckBegun() error {
	found, err := os.Stat(string(f))
	switch {
	case err != nil:
		return fault.Inputf("%s is not a run's folder: %w", f, errors.Unwrap(err))
	case !found.IsDir():
		return fault.Inputf("%s is a file; name the run's folder", f)
	case f.IsSweep():
		return fault.Inputf("%s is a sweep; name one of its runs, under %s, or repeat its `coordinator sweep` command to go on with it", f, f.join("runs"))
	case f.begun():
		return nil
	case exists(f.join("partition.json")):
		return fault.Inputf("%s holds parts, not a run; train on them with `coordinator --partitions %[1]s`", f)
	}
	return fault.Inputf("%s is not a run's folder, which has config.yaml and checkpoints/", f)
}

// begun asks for more than the settings, since any folder of the user's may have a config.yaml.
func (f Folder) begun() bool { return exists(f.Config()) && exists(f.Checkpoints()) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (f Folder) join(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// Config returns the path of the resolved settings.
func (f Folder) Config() string { return f.join("config.yaml") }

// Logs returns the folder of the log files.
func (f Folder) Logs() string { return f.join("logs") }

// Checkpoints returns the folder of the checkpoints.
func (f Folder) Checkpoints() string { return f.join("checkpoints") }

// Partitions returns where the run keeps parts that it made itself.
// PartitionsOf also finds those of a run that was given --partitions.
func (f Folder) Partitions() string { return f.join("partitions") }

// PartitionsOf returns the partition folder that a finished run trained on.
func (f Folder) PartitionsOf(summary *Summary) string {
	if summary.Partition.Folder != "" {
		return f.Relocate(summary.Partition.Folder)
	}
	return f.Partitions()
}

// Report returns the path of the HTML report.
func (f Folder) Report() string { return f.join("report.html") }

// Model returns the path of the teacher's or the student's file.
func (f Folder) Model(role Phase) string { return f.join(string(role) + ".safetensors") }

// PartModel returns the path of one part's model in isolated mode.
func (f Folder) PartModel(part int, role Phase) string {
	return Folder(f.join("parts", strconv.Itoa(part))).Model(role)
}
