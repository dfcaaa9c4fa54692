package device

import (
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Resident is a back end whose memory is far from the host's. Beside it, the work that the host does for any other
// back end would cost a copy and a wait, so it does that work too. The host's code defines each result.
//
// A list is a Matrix of one column that holds the bits of int32 numbers.
type Resident interface {
	Backend
	Lists
	Norms
	Objectives
	Outboxes

	// Cache is Load for dense features that do not fit the device. Of all rows in some order, it keeps the first so many
	// there. Pick, Select, Linear and, without a halo, Aggregate read the others from the host; any other use loads all.
	Cache(features graph.Features, order []int32, kept int) Matrix
	// Sampler keeps a copy of a graph that has no halo. nodes holds, by type, each row's global number.
	// It borrows the features, any of which may be nil, to learn with each batch how large its share of sparse ones is.
	Sampler(nodes [][]int32, features []Matrix, relations []Relation) Sampler
}

// Lists moves rows about on the device. Its methods borrow their matrices.
type Lists interface {
	List(numbers []int32) Matrix
	// Span returns the list of the numbers from first up to end.
	Span(first, end int) Matrix
	// Pick is Select for a list of rows.
	Pick(m, rows Matrix) Matrix
	// Scatter returns count rows, of which the listed ones are those of m and the others zero. None is listed twice.
	Scatter(m, rows Matrix, count int) Matrix
	// Slice returns the rows of m from first up to end. Of a sparse matrix it takes only the first.
	Slice(m Matrix, first, end int) Matrix
	// Blank returns a matrix whose rows are yet to be filled.
	Blank(rows, cols int) Matrix
	// Fill copies the rows of m into a Blank matrix, from its row first on.
	Fill(blank Matrix, first int, m Matrix)
	// Conceal returns a list with 0 in the place of each number whose node has key.Of(node) % folds == fold.
	Conceal(numbers, nodes Matrix, key keyed.Key, fold, folds uint32) Matrix
}

// Norm is the parameters of y = (x − μ)/√(σ² + Epsilon)·Gamma + Beta, by column, and the room for its results.
type Norm struct {
	Gamma, Beta []float32
	Epsilon     float64
	// These are complete after Finish. The variance is unbiased.
	Mean, Variance, DGamma, DBeta []float32
}

// Norms is batch norm over rows that are all on this device.
type Norms interface {
	// BatchNorm also returns what its gradient needs to know.
	BatchNorm(x Matrix, norm Norm) (y, moments Matrix)
	BatchNormGrad(g, x, moments Matrix, norm Norm) Matrix
}

// Objectives is the losses other than Backend.Loss, and the scores. A loss is added to total by the end of Finish.
type Objectives interface {
	// ValueLoss returns the gradient of a loss that takes each value by itself.
	ValueLoss(outputs Matrix, targets ValueTargets, total *float64) Matrix

	// Pairs returns a graph whose edges are yet to be weighed. With negatives, they must first be drawn.
	Pairs(pairs Edges, negatives *Negatives) Graph
	DrawNegatives(pairs Graph, key keyed.Key)
	// WeighPairs gives each pair (i, j) the loss's derivative for own[i]·source[j] as its weight. It borrows own and halo.
	WeighPairs(pairs Graph, own, halo Matrix, loss PairLoss, total *float64)
	// Dots sets dst[i] to the product of the sources that a list names at 2i and 2i+1. It borrows all.
	Dots(pairs, own, halo Matrix, dst []float32)

	// Likeliest returns, for each row, its first largest column and that column's share of softmax(logits/temperature).
	Likeliest(logits Matrix, temperature float32) Matrix
	// Tally returns the cross-entropy of logits with a list of labels, which it borrows. For each class in turn, it
	// counts the rows that have that label, those in which that class is the likeliest, and those with both.
	Tally(logits, labels Matrix) (loss float64, counts []int32)
	// Best returns, for each blend and then each query, its N best candidates: the best first, and of equals the lowest
	// number. −1 fills up a list. It borrows the search's matrices.
	Best(search Search) []int32
}

// SearchTile is the most pairs of a Search whose products exist at once.
const SearchTile = 1 << 22

// Search scores every pair of a query q and a candidate c. Under the blend b, which is three numbers of Blends, that is
// b[0]·Queries[0][q]·Candidates[0][c] + b[1]·Queries[1][q]·Candidates[1][c] + b[2]·Bias[c].
type Search struct {
	Queries, Candidates [2]Matrix
	Bias                Matrix
	Blends              []float32
	// These lists are the compressed rows of each query's candidates that do not count, which ascend.
	BarredOffsets, Barred Matrix
	N                     int
}

// ValueTargets is what outputs are compared with, value by value. The output z in row i adds
// LabelWeights[i]·f(z, label) + TeacherWeights[i]·f(z/Temperature, teacher). With a Bend, f is Huber's loss of the
// difference. Without, it is the binary cross-entropy log(1 + eᶻ) − z·label. The slices must never change.
type ValueTargets struct {
	Labels, Teacher              Matrix // borrowed; the teacher may be nil
	LabelWeights, TeacherWeights []float32
	Temperature, Bend            float32
}

// Negatives says how to draw the sources that some pairs leave open. The source ^p, at place e among those of
// target i, stands for the member of Pools[p] that keyed.At(key.Of(Nodes[i]), e/Stride) picks.
type Negatives struct {
	Pools  [][]int32
	Nodes  []int32
	Stride int
}

// PairLoss is Weight times a sum over products. With Negatives, each target's first so many pairs are negative samples
// n, and every other product p adds −log(eᵖ/(eᵖ + Σeⁿ)). Without, wanted pairs alternate with negative samples,
// and add −log σ(p − Offset) and −log σ(Offset − n).
type PairLoss struct {
	Weight, Offset float64
	Negatives      int
}

// Relation is all edges from the rows of one type to those of another.
type Relation struct {
	From, To int
	Edges    graph.Adjacency
	Degrees  []float32 // of each row; only BySymmetry needs them
}

// Sampler draws batches, with the choices of graph.Adjacency.Sample and the order of rows of graph.Frontier.
type Sampler interface {
	// Draw takes over a list of distinct rows of one type, and widens it hop by hop.
	Draw(nodeType int, seeds Matrix, hops []Hop) Sample
	Release()
}

// Hop adds the sources of a batch's rows to it.
type Hop struct {
	Fanout int
	// InPlace, which only the last hop may be, adds no rows: its graphs read a matrix that has all of them.
	InPlace bool
	Draws   []Draw
}

// Draw is one relation's sample, and the graphs that are wanted of it.
type Draw struct {
	Relation int
	Key      keyed.Key
	Forms    []Form
}

// Form says how a sample becomes a graph; see program.Weighting.
type Form struct {
	Weights   Weights
	SelfLoops bool
	Stacked   bool // the targets lie in front of the sources
	Numbered  bool // the graph has Edges.Nodes
}

// Weights says what becomes of the weights of a sample's edges.
type Weights uint8

// The kinds of weights.
const (
	NoWeights Weights = iota
	AsGiven
	ByMean
	BySymmetry
)

// Sample is a batch. The caller releases its graphs and lists.
type Sample struct {
	Graphs [][][]Graph // by hop, draw and form
	// Counts has the rows of each type before the first hop, and after each.
	Counts [][]int
	// Rows and Nodes are lists by type: the batch's rows, and their global numbers.
	Rows, Nodes []Matrix
}
