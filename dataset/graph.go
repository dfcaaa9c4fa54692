package dataset

// Split says what a node's label is used for.
type Split uint8

// The splits. A node in none of them is predicted but never scored.
const (
	NoSplit Split = iota
	Train
	Validation
	Test
)

// Stage says from which point of a run a node and its edges may be seen.
type Stage uint8

// The stages, in the order in which a run reaches them.
const (
	Training Stage = iota
	Validating
	Predicting
)

// Unlabelled is the label of a node without a class.
const Unlabelled = -1

// Adjacency lists, for each node, the nodes that send it messages. Node i's
// sources are Sources[Offsets[i]:Offsets[i+1]], without self loops or repeats.
type Adjacency struct {
	Offsets []int32
	Sources []int32
	Weights []float32 // one per source; nil when every edge weighs 1
}

// Nodes returns the number of nodes that have a list of sources.
func (a *Adjacency) Nodes() int { return len(a.Offsets) - 1 }

// SourcesOf returns the nodes that send messages to node.
func (a *Adjacency) SourcesOf(node int) []int32 {
	return a.Sources[a.Offsets[node]:a.Offsets[node+1]]
}

// Features is a matrix with a row per node: row-major when dense, compressed
// sparse rows with ascending columns otherwise.
type Features struct {
	Rows, Cols int
	Values     []float32
	Offsets    []int32 // Rows+1 entries; nil when dense
	Columns    []int32 // one per value; nil when dense
}

// Sparse reports whether only the non-zero values are held.
func (f *Features) Sparse() bool { return f.Offsets != nil }

// Graph is a data set in memory. Nodes are numbered from 0.
type Graph struct {
	Name      string
	Synthetic bool // generated, so its accuracy says nothing about real data
	Directed  bool // otherwise every edge is listed at both of its ends
	Adjacency Adjacency
	Features  Features
	Labels    []int32 // an index into Classes, or Unlabelled
	Classes   []string
	Splits    []Split
	Stages    []Stage  // nil when training may see every node
	IDs       []string // the user's ids; nil when they are the node numbers
}
