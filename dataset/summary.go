package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Summary describes a graph in a few numbers. None of them depends on a
// validation or test label, so a recipe may be chosen by them.
type Summary struct {
	Name      string `json:"name"`
	Synthetic bool   `json:"synthetic"`
	Directed  bool   `json:"directed"`
	Weighted  bool   `json:"weighted"`
	// Rows says that the nodes are the rows of a table of edges.
	Rows  bool `json:"rows,omitempty"`
	Nodes int  `json:"nodes"`
	// Edges counts distinct pairs without self loops; ordered pairs when Directed.
	Edges  int    `json:"edges"`
	Merged Merged `json:"merged"`

	// Schema and Counts are empty unless the graph is typed.
	Schema Schema     `json:"schema,omitzero"`
	Counts TypeCounts `json:"counts,omitzero"`

	Features int     `json:"features"`
	Sparse   bool    `json:"sparse"`
	Density  float64 `json:"density"` // the share of feature values that are not zero
	// Encoded says that some features were scaled, made one-hot or drawn by an Encoding.
	Encoded bool `json:"encoded"`
	// Unscaled says that a list or a matrix holds amounts in their own units.
	Unscaled bool `json:"unscaled,omitempty"`
	// LongTailed counts the features that NormQuantile would map by their quantiles.
	LongTailed int `json:"long_tailed,omitempty"`
	// Featureless says that the features are made from the edges or the ids alone.
	Featureless bool `json:"featureless"`
	// GraphFeatures counts the last of the Features, which are made from the edges.
	GraphFeatures int `json:"graph_features,omitempty"`
	// SpectralFeatures counts those of them that are not degrees.
	SpectralFeatures int `json:"spectral_features,omitempty"`
	// HistoryFeatures counts the features before those, which sum up rows of the edges.
	HistoryFeatures int `json:"history_features,omitempty"`
	// Onward says that some of those sum up the neighbours' edges.
	Onward bool `json:"onward,omitempty"`
	// Inductive says that the GraphFeatures were fitted without the test nodes.
	Inductive bool `json:"inductive,omitempty"`

	LabelType LabelType `json:"label_type,omitempty"`
	// Classes counts a model's outputs: the classes, the tags, or one number.
	// TrainPerClass and Homophily take all nodes with numbers or tags for one class.
	Classes         int   `json:"classes"`
	TrainNodes      int   `json:"train_nodes"`
	ValidationNodes int   `json:"val_nodes"`
	TestNodes       int   `json:"test_nodes"`
	TrainPerClass   []int `json:"train_per_class"`
	// Homophily is the share of TrainEdges, the edges between two training
	// nodes, whose ends have the same class. It is 0 without any.
	Homophily  float64 `json:"homophily"`
	TrainEdges int     `json:"train_edges"`

	Split SplitRule `json:"split,omitzero"`
	// TrainingPeriod is nil unless the graph has times.
	TrainingPeriod *Period       `json:"training_period,omitempty"`
	Periods        []SplitPeriod `json:"periods,omitempty"`
}

// Summary counts the graph's nodes, edges, features and labels.
func (g *Graph) Summary() Summary {
	f := &g.Features
	nonZero, _ := graph.Inspect(f.Values)
	sampled := g.sampleMoments()
	s := Summary{
		Name: g.Name, Synthetic: g.Synthetic, Directed: g.Directed, Weighted: g.Adjacency.Weights != nil,
		Nodes: g.Nodes(), Edges: len(g.Adjacency.Sources), Merged: g.Merged,
		Features: f.Cols, Sparse: f.Sparse(),
		Encoded: g.Encoding.Transforms(), Featureless: g.Encoding.Featureless(), Unscaled: g.scaleAmounts(sampled).Scale != nil,
		Density:   float64(nonZero) / max(1, float64(f.Rows)*float64(f.Cols)),
		LabelType: g.Targets.Type(), Classes: len(g.Classes), TrainPerClass: make([]int, len(g.Classes)),
	}
	s.Schema, s.Counts = g.Schema, g.typeCounts()
	s.LongTailed = len(g.scaleQuantiles(sampled, Scaling{}).Curves)
	s.Rows, s.HistoryFeatures = g.Encoding.OfRows() != nil, g.Encoding.HistoryWidth()
	s.Onward = g.Encoding.HasOnward()
	if made := g.Encoding.FromGraph(); made != nil {
		s.Encoded, s.Inductive = true, made.Inductive
		s.GraphFeatures, s.SpectralFeatures = made.Width(), made.Spectral.Width
	}
	s.TrainingPeriod, s.Periods, s.Split = g.trainingPeriod(), g.SplitPeriods(), g.Split
	alike := 0
	for node, split := range g.Splits {
		switch split {
		case Validation:
			s.ValidationNodes++
		case Test:
			s.TestNodes++
		case Train:
			s.TrainNodes++
			label := g.Labels[node]
			if label >= 0 && int(label) < s.Classes {
				s.TrainPerClass[label]++
			}
			for _, source := range g.Adjacency.SourcesOf(node) {
				if g.Splits[source] == Train {
					s.TrainEdges++
					if g.Labels[source] == label {
						alike++
					}
				}
			}
		}
	}
	s.Homophily = float64(alike) / float64(max(1, s.TrainEdges))
	if !g.Directed {
		s.Edges /= 2
		s.TrainEdges /= 2
	}
	return s
}

// Hash returns the SHA-256 of the graph's content and encoding, in hexadecimal.
// Its name, and the files that it came from, make no difference.
func (g *Graph) Hash() string {
	digest := sha256.New()
	a, f := &g.Adjacency, &g.Features
	if g.Encoding.FromGraph() != nil { // the rest follows from the edges, and its rounding from the processor
		f = new(g.ownFeatures())
	}
	encoding, _ := json.Marshal(g.Encoding) // fails only on numbers that are not finite
	fmt.Fprintln(digest, g.Directed, f.Rows, f.Cols)
	for _, section := range [][]byte{
		pages.Bytes(a.Offsets), pages.Bytes(a.Sources), pages.Bytes(a.Weights),
		pages.Bytes(f.Offsets), pages.Bytes(f.Columns), pages.Bytes(f.Values),
		pages.Bytes(g.Labels), pages.Bytes(g.Splits), pages.Bytes(g.Stages),
		packNames(g.Classes), packNames(g.IDs), encoding,
	} {
		fmt.Fprintln(digest, len(section))
		for run := range scratch.Runs(section) {
			digest.Write(run)
		}
	}
	digest.Write(pages.Bytes(g.Times))
	for _, section := range [][]byte{pages.Bytes(g.Targets.Numbers), pages.Bytes(g.Targets.TagOffsets), pages.Bytes(g.Targets.Tags)} {
		digest.Write(section)
	}
	if g.Schema.Typed() {
		fmt.Fprintln(digest, g.Schema, g.Sets)
		digest.Write(pages.Bytes(a.Relations))
		for _, other := range g.OtherFeatures {
			for _, section := range [][]byte{pages.Bytes(other.Offsets), pages.Bytes(other.Columns), pages.Bytes(other.Values)} {
				fmt.Fprintln(digest, len(section))
				digest.Write(section)
			}
		}
	}
	return hex.EncodeToString(digest.Sum(nil))
}

func packNames(names []string) (packed []byte) {
	for _, name := range names {
		packed = append(binary.AppendUvarint(packed, uint64(len(name))), name...)
	}
	return packed
}

// Period describes the nodes of a stretch of time.
type Period struct {
	Nodes   int     `json:"nodes"`
	Edges   int     `json:"edges"` // that end in them
	Density float64 `json:"density"`
}

// trainingPeriod returns nil for a graph without times.
func (g *Graph) trainingPeriod() *Period {
	if g.Times == nil {
		return nil
	}
	p, examples, nonZero := &Period{}, 0, 0
	for node, stage := range g.Stages {
		if stage != Training {
			continue
		}
		p.Nodes++
		p.Edges += len(g.Adjacency.SourcesOf(node))
		if node < g.Features.Rows {
			_, values := g.Features.Row(node)
			count, _ := graph.Inspect(values)
			nonZero += count
			examples++
		}
	}
	p.Density = float64(nonZero) / max(1, float64(examples)*float64(g.Features.Cols))
	return p
}

// Noun returns what the nodes are to the user.
func (s Summary) Noun() string { return graph.Noun(s.Rows || s.Schema.Typed()) }

// Timed reports whether no node of the graph sees anything later than its own time.
func (s Summary) Timed() bool { return s.TrainingPeriod != nil }

// AsOfTraining returns what the summary would be without the nodes that come after training.
func (s Summary) AsOfTraining() Summary {
	if p := s.TrainingPeriod; p != nil {
		s.Nodes, s.Edges, s.Density, s.Sparse = p.Nodes, p.Edges, p.Density, p.Density <= 0.5
	}
	return s
}
