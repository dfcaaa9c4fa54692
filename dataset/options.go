package dataset

import (
	"io"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/benchmarks"
)

// Options says which data to load and how.
type Options struct {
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
	Encoding *Encoding
	// TrainedSplit is that of a model that reads labels. The data is then split as it was in training.
	TrainedSplit *SplitRule
}

// Paths lists the files and folders that Load may read, so that a command can keep from writing over them.
func (o *Options) Paths() []string {
	paths := slices.Concat([]string{benchmarks.Source(o.Dataset, o.DataDir), o.Nodes}, o.MoreNodes,
		[]string{o.Edges}, o.MoreEdges, []string{o.Features}, o.MoreFeatures)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
