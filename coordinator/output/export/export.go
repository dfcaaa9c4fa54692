// Package export writes a finished run's model for deployment: as ONNX, or with int8 weights.
package export

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

type (
	// Folder is the path of a run, with methods that name and read its files.
	Folder = runfolder.Folder
	// Summary is a run's summary.json.
	Summary = runfolder.Summary
	// Phase names one of a run's models: "teacher" or "student".
	Phase = runfolder.Phase
)

// Request names one model of a run, and where it goes.
type Request struct {
	Run  Folder
	Role Phase // empty for the last one trained
	Part int   // of an isolated run; else negative
	Out  string
	// Write writes a file at a path of the user's choosing.
	Write func(path string, write func(io.Writer) error) error
}

// source is a run's model.
type source struct {
	summary *Summary
	role    Phase
	path    string
	model   *models.Model
}

func (r Request) open() (s source, err error) {
	if s.summary, err = r.Run.ReadSummary(); err != nil {
		return s, err
	}
	s.role = cmp.Or(r.Role, runfolder.Teacher)
	if r.Role == "" && s.summary.Student != nil {
		s.role = runfolder.Student
	}
	if s.path, err = r.modelPath(s.summary, s.role); err != nil {
		return s, err
	}
	s.model, err = models.Load(s.path)
	return s, err
}

func (r Request) modelPath(summary *Summary, role Phase) (string, error) {
	isolated := summary.Mode == "isolated"
	switch k := summary.Partition.K; {
	case role == runfolder.Student && summary.Student == nil:
		return "", fault.Inputf("%s has no student; pass --model teacher", r.Run)
	case isolated && (r.Part < 0 || r.Part >= k):
		return "", fault.Inputf("%s has a model for each part; choose one with --part, from 0 to %d", r.Run, k-1)
	case isolated:
		return r.Run.PartModel(r.Part, role), nil
	case r.Part >= 0:
		return "", fault.Inputf("--part %d: %s has one model for all its parts; leave the flag out", r.Part, r.Run)
	}
	return r.Run.Model(role), nil
}

// Parts opens the partition that a finished run trained on.
func Parts(run Folder, summary *Summary) (*partition.Folder, error) {
	folder, err := partition.Open(run.PartitionsOf(summary))
	if err == nil && folder.GraphHash != summary.Graph.Hash {
		return nil, fault.Inputf("%s no longer holds the graph that %s was trained on; partition that graph into it again", folder.Dir, run)
	}
	return folder, err
}

// guide is what a user of the ONNX graph needs beside it. It has no scaling, which the graph applies.
type guide struct {
	Version     int               `json:"version"`
	Features    int               `json:"features"`
	Labels      int               `json:"labels,omitempty"`
	Directed    bool              `json:"directed"`
	Weighted    bool              `json:"weighted"`
	LabelType   dataset.LabelType `json:"label_type,omitempty"`
	Thresholds  []float64         `json:"thresholds,omitempty"`
	Classes     []string          `json:"classes"`
	Temperature float64           `json:"temperature"`
	Positive    *int              `json:"positive,omitempty"`
	Threshold   float64           `json:"threshold,omitempty"`
	Scoring     models.Scoring    `json:"scoring,omitzero"`
	Encoding    *dataset.Encoding `json:"encoding"`
}

// ONNX writes the graph and, beside it, a JSON file of its classes and feature encoding.
func ONNX(ctx context.Context, r Request, stdout io.Writer) error {
	s, err := r.open()
	if err != nil {
		return err
	}
	model := s.model
	if model.Spec.Schema.Typed() {
		return fault.Inputf("%s is a model of several tables, whose input is a graph that Kerf makes of them; an ONNX graph "+
			"here takes one matrix and one list of edges. Run the model with `predict`", s.path)
	}
	graph := convert(model)
	about := guide{
		Version: 1, Features: model.Spec.Features, Labels: model.Spec.Labels, Directed: model.Directed, Weighted: graph.Weighted,
		Classes: model.Classes, Temperature: cmp.Or(model.Temperature, 1), Threshold: model.Threshold, Encoding: model.Encoding,
	}
	if model.Encoding.Timing() != nil || madeFeatures(model) > 0 || model.ReadsLabels() { // its user must allow for these
		about.Version = 2
	}
	if model.Scoring.Rank > 0 {
		about.Version, about.Scoring = 2, model.Scoring
	}
	if model.LabelType != dataset.ClassLabel {
		about.Version, about.LabelType, about.Thresholds = 2, model.LabelType, model.Thresholds
	}
	if model.Scored() {
		about.Positive = &model.Positive
	}
	text, err := json.MarshalIndent(about, "", "  ")
	if err != nil {
		return err
	}
	if err := r.writeGraphFeatures(s, stdout); err != nil {
		return err
	}
	if model.ReadsLabels() {
		fmt.Fprintf(stdout, "The model reads training labels, so it has the input `labels` [N, %d], with zeros for every other node\n", model.Spec.Labels)
	}
	if err := r.writeVectors(ctx, s, stdout); err != nil {
		return err
	}
	beside := r.Out + ".json"
	if err := r.write(r.Out, graph.Marshal()); err != nil {
		return err
	}
	if err := r.write(beside, append(text, '\n')); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "Wrote %s, and its classes and feature encoding to %s\n", r.Out, beside)
	return err
}

func (r Request) write(path string, content []byte) error {
	return r.Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
