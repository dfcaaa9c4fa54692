package task

import (
	"iter"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
)

// Objective is a task's half on a worker. The losses of all workers add up to a mean over the whole batch.
type Objective interface {
	// Seeds returns the own rows that add to the loss.
	Seeds() []int32
	// ReadsOnlySeeds reports whether no other row's outputs can change the loss.
	ReadsOnlySeeds() bool
	// Batch prepares a step over some seed rows, or over all rows without sampling. It is collective.
	Batch(step int, seeds []int32) (Batch, error)
	// Evaluate measures the validation examples. It borrows the outputs of rows, and is collective.
	Evaluate(outputs device.Matrix, rows Rows) (Partial, error)
}

// Batch is one worker's part of a step.
type Batch struct {
	Rows []int32 // with sampling, the own rows whose outputs Loss reads
	// Loss takes over those outputs, and returns their gradient. It is called once, and has
	// added the loss to total by the end of the back end's Finish.
	Loss func(outputs device.Matrix, total *float64) (device.Matrix, error)
}

// Spec is what the coordinator tells an Objective.
type Spec struct {
	Name      string
	LabelType graph.LabelType

	ClassWeights []float32 // nil weighs all classes alike
	Positive     int32     // of two classes
	// Scale is a number's, and its loss is a square up to a miss of Bend.
	Scale AmountScale
	Bend  float64
	// Prior holds the outputs of a model that knows the training labels but not whose they are. It is nil for classes.
	// With StartsAtPrior it is the first bias of the last layer, which rare tags would take many steps to reach.
	Prior         []float32
	StartsAtPrior bool
	// With a teacher, the loss is α·T²·KL(teacher, student) + (1−α)·cross-entropy, or its like for a number.
	Alpha, Temperature float64
	// Withhold keeps the validation nodes, and the test nodes that Withheld names, away from the teacher's term.
	Withhold bool

	Validation holdout.Pairs
	Kinds      holdout.Kinds
	// LinkOffset is subtracted from the product of two embeddings in the loss.
	LinkOffset float64

	Wanted Wanted
	Scored []int32 // the nodes whose outputs a Ranker validates, ascending
	Exam   *Exam   // if set, the workers validate in its stead
}

// Task returns the one that the spec is of.
func (s Spec) Task() Task { return For(s.Name, s.LabelType) }

// Shard is what an engine lends to an Objective, which keeps only the fields that it needs.
type Shard struct {
	Rows
	Edges   graph.Adjacency // into the own rows
	Sources []int32         // the global number of each source in Edges
	Teacher Table           // a teacher's outputs for the own rows, if any; the Objective may overwrite them

	Backend device.Backend
	Peers   Peers
	Seed    uint64
	Sampled bool
	Alone   bool // the job has no other worker
}

// Rows describes a worker's own rows.
type Rows struct {
	Nodes, Labels []int32 // Nodes are global numbers
	Targets       graph.Targets
	Splits        []graph.Split
}

// Where returns the rows that keep accepts.
func (r Rows) Where(keep func(row int32) bool) (rows []int32) {
	for row := range int32(len(r.Splits)) {
		if keep(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// All returns every row.
func (r Rows) All() []int32 { return graph.Span(0, len(r.Splits)) }

// In returns the labelled rows of a split.
func (r Rows) In(split graph.Split) []int32 {
	return r.Where(func(row int32) bool { return r.Splits[row] == split && r.Labels[row] != graph.Unlabelled })
}

// Peers reaches the job's other workers. Its methods are collective.
type Peers interface {
	// AllReduce replaces values by their sums over all workers.
	AllReduce(values []float64) error
	// AllNodes returns the global numbers of all workers' rows, ascending.
	AllNodes() ([]int32, error)
	// Halo, after AllNodes, plans to read any nodes. It returns rows, extended by the own rows
	// that any worker reads, and renumbers nodes as places in those, followed by places in the halo.
	Halo(rows, nodes []int32) ([]int32, Halo, error)
}

// Halo carries other workers' rows here, and their gradients back.
type Halo interface {
	Fetch(own device.Matrix) (device.Matrix, error)
	Return(own, halo device.Matrix) (device.Matrix, error)
	Release()
}

// Counts is what the memory estimate knows of one worker's step.
type Counts struct {
	Rows, Edges int // the worker's own
	BatchEdges  int // those that a step reads: all, or one for each seed of a sampled batch
	Nodes       int // in the whole graph
	Distils     bool
	OnCards     bool // as in Data
}

// Footprint is bytes that an Objective holds at its peak, and the rows of outputs that it fetches.
type Footprint struct{ Host, Device, HaloRows int }

// ReadRows yields rows and their values in m, a chunk at a time into the same memory. It borrows m.
func ReadRows(b device.Backend, m device.Matrix, rows []int32) iter.Seq2[[]int32, []float32] {
	const valuesAtOnce = 1 << 16
	rowsAtOnce := max(valuesAtOnce/m.Cols(), 1)
	return func(yield func([]int32, []float32) bool) {
		room := make([]float32, min(len(rows), rowsAtOnce)*m.Cols())
		for chunk := range slices.Chunk(rows, rowsAtOnce) {
			values := room[:len(chunk)*m.Cols()]
			b.Gather(m, chunk, values)
			if !yield(chunk, values) {
				return
			}
		}
	}
}

// ReadAll copies m, which it borrows, to the host.
func ReadAll(b device.Backend, m device.Matrix) Table {
	host := NewTable(m.Rows(), m.Cols())
	b.Materialise(m)
	b.Read(m, 0, host.Values)
	return host
}

// meanFactor returns what makes the weights of all workers add up to 1, or 0 if all are zero.
func meanFactor(peers Peers, weight float64) (float64, error) {
	total := []float64{weight}
	if err := peers.AllReduce(total); err != nil || total[0] == 0 {
		return 0, err
	}
	return 1 / total[0], nil
}
