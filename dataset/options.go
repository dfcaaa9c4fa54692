package dataset

import (
	"cmp"
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Options says which data to load and how. The YAML keys are the flags' names.
type Options struct {
	// Dataset is a benchmark's name or a path. With neither it nor any table
	// given, Load makes the demo graph.
	Dataset string `yaml:"dataset"`
	// DataDir holds named data sets. The default is "kerf" in the user's cache folder.
	DataDir string `yaml:"data-dir"`
	// DataMirror is the address of a folder to download named data sets from, instead of their homes.
	DataMirror string `yaml:"data-mirror"`

	Nodes    string `yaml:"nodes"`
	Edges    string `yaml:"edges"`
	Features string `yaml:"features"`

	// A column is given by its name, or by its position from 1 in a file without a header.
	IDColumn      string   `yaml:"id-column"`
	LabelColumn   string   `yaml:"label-column"`
	SplitColumn   string   `yaml:"split-column"`
	SourceColumn  string   `yaml:"source-column"`
	TargetColumn  string   `yaml:"target-column"`
	WeightColumn  string   `yaml:"weight-column"`
	TimeColumn    string   `yaml:"time-column"`
	IgnoreColumns []string `yaml:"ignore-columns"`

	DropDangling bool   `yaml:"drop-dangling"`
	Directed     bool   `yaml:"directed"`
	SplitSeed    uint64 `yaml:"split-seed"`
	SplitIndex   int    `yaml:"split-index"`

	// Notes receives download progress and what was decided about the data.
	// Nil discards both.
	Notes io.Writer `yaml:"-"`
	// LabelsOptional accepts data without classes, for tasks that need none.
	LabelsOptional bool `yaml:"-"`
	// Predicting says that the graph is for a trained model: labels and edges
	// are optional, and no encoding is fitted.
	Predicting bool `yaml:"-"`
	// Encoding is the trained model's, if it has one. It implies Predicting.
	Encoding *Encoding `yaml:"-"`
}

// validate refuses flags that contradict each other, or that would be silently ignored.
func (o *Options) validate() error {
	tables := o.Nodes != "" || o.Edges != ""
	nodeColumn := cmp.Or(o.IDColumn, o.LabelColumn, o.SplitColumn, o.TimeColumn)
	edgeColumn := cmp.Or(o.SourceColumn, o.TargetColumn, o.WeightColumn)
	switch {
	case tables && o.Dataset != "":
		return fault.Inputf("pass either --dataset, or tables with --nodes and --edges")
	case !tables && (o.Features != "" || len(o.IgnoreColumns) > 0 || nodeColumn != "" || edgeColumn != ""):
		return fault.Inputf("--features and the column flags are for tables; pass --nodes and --edges")
	case tables && o.Nodes == "" && (nodeColumn != "" || !o.Predicting && !o.LabelsOptional):
		return fault.Inputf("--edges needs --nodes, a table with each node's id and class")
	case tables && o.Edges == "" && !o.Predicting:
		return fault.Inputf("--nodes needs --edges, a table with each edge's source and target")
	case o.SplitColumn != "" && o.TimeColumn != "":
		return fault.Inputf("--split-column and --time-column both split the nodes; pass one")
	case (tables || o.Dataset == "") && o.SplitIndex != 0:
		return o.checkSplitIndex(cmp.Or(o.Nodes, o.Edges, "the demo graph"), 1)
	case o.Encoding != nil:
		return o.Encoding.validate()
	}
	return nil
}

func (o *Options) notef(format string, args ...any) {
	if o.Notes != nil {
		fmt.Fprintf(o.Notes, format+"\n", args...)
	}
}
