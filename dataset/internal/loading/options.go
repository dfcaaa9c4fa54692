package loading

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Flags is what a caller asks of a load, which it knows as dataset.Options.
type Flags struct {
	// Dataset is a benchmark's name or a path. With neither it nor any table
	// given, Load makes the demo graph.
	Dataset string
	// DataDir holds named data sets. The default is "kerf" in the user's cache folder.
	DataDir string
	// DataMirror is the address of a folder to download named data sets from, instead of their homes.
	DataMirror string

	// Each table is a file or a folder of parts. The rows of those in More are appended to it.
	Nodes, Edges, Features             string
	MoreNodes, MoreEdges, MoreFeatures []string
	// Tables is a folder of a database's tables, or one of them, and MoreTables are others.
	Tables     string
	MoreTables []string
	// Target is the label among the Tables, as TABLE.COLUMN.
	Target string
	// Schema is a YAML file with the Tables' keys and times. What it leaves open is proposed.
	Schema string
	// FindSchema is needed to train on Tables, and is schema.Find. A program that only predicts is smaller without it.
	FindSchema SchemaFinder
	// TextEncoding is that of the files without a byte order mark, such as "windows-1252". The default is UTF-8.
	TextEncoding string

	// A column is given by its name, or by its position from 1 in a file without a header.
	IDColumn      string
	LabelColumn   string
	SplitColumn   string
	SourceColumn  string
	TargetColumn  string
	WeightColumn  string
	TimeColumn    string
	IgnoreColumns []string
	// LabelType is "class", "number" or "tags". If it is empty, the labels must show which they are.
	LabelType string
	// Unlabelled are the labels that mean "not known", as an empty one does. If nil, the usual
	// words are looked for. To say that there are none, give only the empty word.
	Unlabelled []string
	// EdgeTimeColumn holds the edges' own times, for a split by TimeColumn. It
	// is looked for when empty, and "none" says that there is no such column.
	EdgeTimeColumn string

	// EdgeFeatures are the columns of Edges that give features to the nodes; "*" is all that have no other role.
	EdgeFeatures []string
	// Onward gives each node a summary of its neighbours' edges as of its own time, if the edges have times of their own.
	Onward bool
	// EdgeRows makes each row of Edges a node. The label, the split and the time are then columns of Edges.
	EdgeRows bool
	// LabelDelay is how long after a row's time its label is known, such as "0" or "30d". If empty, it never is.
	LabelDelay string

	// Bipartite says whether an edge's ends are two kinds of node, each with its own ids. If nil, the data must show it.
	Bipartite *bool
	// EdgesAsGiven accepts edges that look like a mistake, such as an end named NA.
	EdgesAsGiven bool

	DropDangling bool
	Directed     bool
	SplitSeed    uint64
	SplitIndex   int

	// Notes receives download progress and what was decided about the data.
	// Nil discards both.
	Notes io.Writer
	// Pairs says that the edges are pairs to rank: SplitColumn and TimeColumn are theirs, no column of the nodes is
	// a label, and each kind of node may have a table of its own.
	Pairs bool
	// LabelsOptional accepts data without classes, for tasks that need none.
	LabelsOptional bool
	// LeaveFeatureless gives nodes without features no random vectors, for a caller that will add others.
	LeaveFeatureless bool
	// Predicting says that the graph is for a trained model: labels and edges
	// are optional, and no encoding is fitted.
	Predicting bool
	// Encoding is the trained model's, if it has one. It implies Predicting.
	Encoding *columns.Encoding
	// TrainedSplit is that of a model that reads labels. The data is then split as it was in training.
	TrainedSplit *SplitRule
}

// Options are those of one load, and its warnings.
type Options struct {
	Flags
	lock     sync.Mutex // the readers run side by side
	warnings []string
	whole    *Options // of the load that these are for one table of, or nil
}

// With returns options for one table of the load, which add to its notes and warnings.
func (o *Options) With(flags Flags) *Options { return &Options{Flags: flags, whole: o} }

// Noun returns what the graph's nodes are to the user.
func (o *Options) Noun() string { return graph.Noun(o.EdgeRows || o.Tables != "") }

// Validate refuses flags that contradict each other, or that would be silently ignored.
func (o *Options) Validate() error {
	tables := o.Nodes != "" || o.Edges != ""
	nodeColumn := cmp.Or(o.IDColumn, o.LabelColumn, o.SplitColumn, o.TimeColumn)
	edgeColumn := cmp.Or(o.SourceColumn, o.TargetColumn, o.WeightColumn)
	switch {
	case o.Tables+o.Target+o.Schema != "" || o.Encoding.OfTables() != nil:
		return o.validateForTables()
	case o.EdgeRows:
		return o.validateForRows()
	case o.LabelDelay != "":
		return fault.Inputf("--label-delay is for the rows of --task edge or of --tables")
	case len(o.EdgeFeatures) > 0 && o.Edges == "":
		return fault.Inputf("--edge-features names columns of --edges; pass that table")
	case tables && o.Dataset != "":
		return fault.Inputf("pass either --dataset, or tables with --nodes and --edges")
	case !tables && (o.Features+o.TextEncoding != "" || len(o.IgnoreColumns)+len(o.Unlabelled) > 0 || nodeColumn != "" || edgeColumn != ""):
		return fault.Inputf("--features, --text-encoding and the column flags are for tables and graph files; pass --nodes and --edges")
	case tables && o.Nodes == "" && (nodeColumn != "" || !o.Predicting && !o.LabelsOptional):
		return fault.Inputf("--edges needs --nodes, a table with each node's id and class; for a label on each edge, pass --task edge")
	case tables && o.Edges == "" && !o.Predicting:
		return fault.Inputf("--nodes needs --edges, a table with each edge's source and target")
	case o.SplitColumn != "" && o.TimeColumn != "":
		return fault.Inputf("--split-column and --time-column both split the nodes; pass one")
	case o.EdgeTimeColumn != "" && o.TimeColumn == "" && o.Encoding.Timing() == nil:
		return fault.Inputf("--edge-time-column needs --time-column, the nodes' times by which the graph is split")
	case (tables || o.Dataset == "") && o.SplitIndex != 0:
		return o.CheckSplitIndex(cmp.Or(o.Nodes, o.Edges, "the demo graph"), 1)
	case o.Encoding != nil:
		return o.Encoding.Validate()
	}
	return nil
}

func (o *Options) validateForRows() error {
	switch {
	case o.Edges == "" || o.Dataset != "":
		return fault.Inputf("--task edge answers for the rows of a table; pass it with --edges")
	case o.Nodes == "" && o.IDColumn != "":
		return fault.Inputf("--id-column names a column of --nodes; pass that table, or leave the flag out")
	case o.WeightColumn != "" || len(o.EdgeFeatures) > 0:
		return fault.Inputf("with --task edge every column of --edges without a role is a feature; " +
			"leave out --weight-column and --edge-features")
	case o.EdgeTimeColumn != "":
		return fault.Inputf("with --task edge, --time-column names the rows' times; leave out --edge-time-column")
	case o.LabelDelay != "" && o.TimeColumn == "" && o.Encoding == nil:
		return fault.Inputf("--label-delay needs --time-column, the rows' times")
	case o.SplitIndex != 0:
		return o.CheckSplitIndex(o.Edges, 1)
	case o.Encoding != nil:
		return o.Encoding.Validate()
	}
	return nil
}

// Notef prints what was decided about the data.
func (o *Options) Notef(format string, args ...any) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.Notes != nil {
		fmt.Fprintf(o.Notes, format+"\n", args...)
	}
}

// Warnf prints a warning, and keeps it.
func (o *Options) Warnf(format string, args ...any) {
	if o.whole != nil {
		o.whole.Warnf(format, args...)
		return
	}
	sentence := fmt.Sprintf(format, args...)
	o.Notef("warning: %s", sentence)
	o.lock.Lock()
	defer o.lock.Unlock()
	o.warnings = append(o.warnings, sentence)
}

// Warnings returns them in an order that does not depend on which reader was first.
func (o *Options) Warnings() []string { return slices.Sorted(slices.Values(o.warnings)) }

// CheckSplitIndex refuses a --split-index beyond the splits that source has.
func (o *Options) CheckSplitIndex(source string, splits int) error {
	if splits == 1 && o.TrainedSplit != nil && o.SplitIndex == o.TrainedSplit.Index { // it was of the model's data
		o.SplitIndex = 0
	}
	if o.SplitIndex < 0 || o.SplitIndex >= splits {
		return fault.Inputf("--split-index %d: %s has %d split(s), numbered from 0; --split-seed varies a random one",
			o.SplitIndex, source, splits)
	}
	return nil
}

// StatDataset refuses a --dataset that is no benchmark's name, if it is no path either.
func StatDataset(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Inputf("--dataset %q is none of cora, citeseer, pubmed, arxiv and products, nor a file or folder", path)
	} else if err != nil {
		return nil, fault.Inputf("--dataset: %w", err)
	}
	return info, nil
}

// Stem returns a file's name without its extensions.
func Stem(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return cmp.Or(name, "graph")
}
