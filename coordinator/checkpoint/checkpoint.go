// Package checkpoint stores a run's progress so that it can go on after a stop.
//
// A file is a header with the format's version, a gob of the Checkpoint, and
// the CRC-32 of both. It is synced, then appears by rename. The one before it
// is kept, in case the disk lied.
package checkpoint

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
)

const (
	header     = "kerf checkpoint 2\n"
	header1    = "kerf checkpoint 1\n"
	nameFormat = "%08d.ckpt"
)

// Any other file in the folder is the user's, and is neither read nor removed.
var (
	ownName     = regexp.MustCompile(`^\d{8}\.ckpt$`)
	pendingName = regexp.MustCompile(`^\.\d{8}\.ckpt\d+$`) // before its rename
)

// Checkpoint is all that a run has learnt.
type Checkpoint struct {
	GraphHash string
	// Cuts has a models.Model.Cut for each job. It is nil when none are on record.
	Cuts []string
	// Models holds the phases that have begun.
	Models map[runfolder.Phase]Model
	// Race holds the trials, if the teacher's settings are chosen by one, and Rounds
	// their budgets. A later version goes on with these, whatever its own candidates are.
	Race   []*Trial
	Rounds []float64
}

// Trial is an entrant of the race. One that has lost, or has become the teacher, keeps no State.
type Trial struct {
	runfolder.Trial
	Asked     map[string]string // the settings that it puts beneath the user's
	Spec      models.Spec
	State     *job.State
	Lines     []runfolder.Epoch // for metrics.jsonl, should it win
	Standings []task.Metrics    // its best at the end of each round that it has run
}

// Model is the teacher or the student: one job, or one per part.
type Model struct {
	Spec models.Spec
	Jobs []*job.State
}

// Store is the path of a folder of checkpoints.
type Store string

// numbers returns the numbers of the files, newest first.
func (s Store) numbers() ([]int, error) {
	entries, err := os.ReadDir(string(s))
	var numbers []int
	for _, entry := range slices.Backward(entries) {
		if ownName.MatchString(entry.Name()) && !entry.IsDir() {
			number, _ := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".ckpt")) // eight digits
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

func (s Store) path(number int) string {
	return filepath.Join(string(s), fmt.Sprintf(nameFormat, number))
}

// Save adds a checkpoint. If it fails, the earlier ones are untouched.
func (s Store) Save(c *Checkpoint) error {
	numbers, err := s.numbers()
	if err != nil {
		return err
	}
	next := 1
	if len(numbers) > 0 {
		next = numbers[0] + 1
	}
	err = runfolder.WriteFile(s.path(next), func(w io.Writer) error {
		sum := crc32.NewIEEE()
		summed := io.MultiWriter(w, sum)
		if _, err := io.WriteString(summed, header); err != nil {
			return err
		}
		if err := gob.NewEncoder(summed).Encode(c); err != nil {
			return err
		}
		_, err := w.Write(sum.Sum(nil))
		return err
	})
	if err == nil {
		err = s.sync()
	}
	for _, number := range numbers[min(1, len(numbers)):] {
		if err == nil {
			err = os.Remove(s.path(number))
		}
	}
	return err
}

// sync makes the rename durable.
func (s Store) sync() error {
	folder, err := os.Open(string(s))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// Latest returns the newest whole checkpoint, or nil when there is none. It
// tells skip of each torn one, and removes it.
func (s Store) Latest(skip func(error)) (*Checkpoint, error) {
	numbers, err := s.numbers()
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		c, err := read(s.path(number))
		if !errors.Is(err, errTorn) {
			return c, err
		}
		skip(err)
		if err := os.Remove(s.path(number)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

var errTorn = errors.New("is torn or damaged")

func read(path string) (*Checkpoint, error) {
	stored, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	end := len(stored) - crc32.Size
	if end < len(header) || crc32.ChecksumIEEE(stored[:end]) != binary.BigEndian.Uint32(stored[end:]) {
		return nil, fmt.Errorf("%s %w", path, errTorn)
	}
	version, body := string(stored[:len(header)]), stored[len(header):end]
	if version != header && version != header1 {
		return nil, fault.Inputf("%s is from another version of Kerf; resume with the one that began the run", path)
	}
	// Gob makes a map as large as the file says. A pass that keeps nothing first shows that the entries are there.
	c := new(Checkpoint)
	err = gob.NewDecoder(bytes.NewReader(body)).DecodeValue(reflect.Value{})
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(body)).Decode(c)
	}
	if err == nil && version == header1 {
		err = c.migrateOptions(body)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// migrateOptions reads the options of format 1, where they were fields of the spec, as they still are in its JSON.
func (c *Checkpoint) migrateOptions(body []byte) error {
	type options struct {
		Heads      int    `json:"heads"`
		Aggregator string `json:"aggregator"`
	}
	var old struct {
		Models map[runfolder.Phase]struct{ Spec options }
	}
	err := gob.NewDecoder(bytes.NewReader(body)).Decode(&old)
	for role, model := range c.Models {
		text, _ := json.Marshal(old.Models[role].Spec) // a number and a string
		err = errors.Join(err, json.Unmarshal(text, &model.Spec))
		c.Models[role] = model
	}
	return err
}

// Clear removes the checkpoints of a finished run, and what a killed one left half written.
func (s Store) Clear() error {
	entries, err := os.ReadDir(string(s))
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && (ownName.MatchString(name) || pendingName.MatchString(name)) {
			err = errors.Join(err, os.Remove(filepath.Join(string(s), name)))
		}
	}
	return err
}
