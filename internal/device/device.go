// Package device is the interface between a model's ops and a device.
//
// An operation takes over the caller's reference to every Matrix that it is
// given, unless it says that it borrows, and may then reuse the memory. Pass
// m.Retain() to keep m. A back end may put work off until its result is
// needed: the slices given to an operation must stay as they are until all that
// derives from its result has been consumed, and the gradients that it writes
// are complete only after that and Finish.
package device

import (
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Matrix is a counted reference to a float32 matrix on the device.
type Matrix interface {
	Rows() int
	Cols() int
	// Retain adds a reference and returns the matrix.
	Retain() Matrix
	Release()
}

// Edges lists the sources of each target. Sources below Own are rows of the
// worker's own matrix and the rest are rows of its halo. Where attention is
// used, target i is also source i.
type Edges struct {
	graph.Adjacency
	Own, Halo int
	// Nodes holds each source's global number, for attention dropout.
	Nodes []int32
}

// Graph is Edges on the device.
type Graph interface {
	Targets() int
	Release()
}

// Function is an activation function.
type Function uint8

// The activation functions.
const (
	Identity Function = iota
	ReLU
	ELU
)

// Dropout zeroes the value at (row, column) when
// keyed.At(Key.Of(Nodes[row]), column)>>1 < keyed.Threshold(Probability),
// and divides the others by 1−Probability.
type Dropout struct {
	Probability float64
	Key         keyed.Key
	Nodes       []int32 // must never change, so that a device may keep its copy
	Drawn       Matrix  // a Sampler's list, which then stands for Nodes; borrowed
}

// AttentionSlope is the negative slope of the leaky ReLU on attention scores.
const AttentionSlope = 0.2

// Attention describes multi-head attention over the edges of a graph.
type Attention struct {
	Heads          int
	Source, Target []float32 // the score vectors, head after head
	// Dropout takes the edge from j to i in head h as the value in row i and
	// column Edges.Nodes[j] under Key.With(h). Its own Nodes is not read.
	Dropout Dropout
}

// Targets is what a loss compares logits with. Row i adds
// LabelWeights[i]·H(Labels[i], softmax(z)) + TeacherWeights[i]·H(Teacher[i], softmax(z/Temperature)),
// where z is its logits and H the cross-entropy. The slices must never change.
type Targets struct {
	Labels         []int32
	LabelWeights   []float32
	Teacher        Matrix // probabilities, borrowed; nil without a teacher
	TeacherWeights []float32
	Temperature    float32
}

// Backend computes on one device. It is not safe for concurrent use.
type Backend interface {
	Storage
	Streams
	Products
	Elementwise
	Neighbours

	// Loss returns the gradient with respect to the logits. By the end of Finish it has added the loss to total.
	Loss(logits Matrix, targets Targets, total *float64) Matrix
}

// Storage moves matrices to and from the device.
type Storage interface {
	// Load puts features, which must stay as they are, on the device. Only Linear, LinearGrad, Select and
	// Activate with Identity accept a sparse matrix.
	Load(features graph.Features) Matrix
	// Wrap reads a dense matrix from the caller's memory, and calls done when
	// it needs that memory no longer.
	Wrap(rows, cols int, values []float32, done func()) Matrix
	// Materialise finishes all work that m waits for, which frees every wrapped
	// matrix that it derives from. It borrows m.
	Materialise(m Matrix)
	// Finish waits for the gradients that are still on their way from the device.
	Finish()
	// Read fills dst with the rows of m from first on. It borrows m.
	Read(m Matrix, first int, dst []float32)
	// Gather fills dst with the given rows of m. It borrows m.
	Gather(m Matrix, rows []int32, dst []float32)
	// Select returns the given rows of m as a new matrix. It borrows m.
	Select(m Matrix, rows []int32) Matrix
	// Trim gives unused memory back to the system.
	Trim()
	// Reset frees every matrix and graph, also those of an abandoned pass.
	Reset()
}

// Products multiplies by weights, which are row-major [in, out].
type Products interface {
	// Linear returns x[:rows]·w.
	Linear(x Matrix, rows int, w []float32) Matrix
	// LinearGrad sets dw = xᵀ·g over g's rows and returns g·wᵀ, or nil when w
	// is nil. Where x is a zero that Activate with ReLU made, or Aggregate for a target
	// without edges, the gradient is about to be dropped and may be any finite number.
	LinearGrad(x, g Matrix, w, dw []float32) Matrix
}

// Elementwise works on each value, column or row of a matrix.
type Elementwise interface {
	// Add adds y to x, over the rows that both have.
	Add(x, y Matrix) Matrix
	// Affine returns x·scale + shift by column. A nil vector is left out.
	Affine(x Matrix, scale, shift []float32) Matrix
	// AffineGrad sets dScale = Σ g·x and dShift = Σ g by column, and returns g·scale.
	AffineGrad(g, x Matrix, scale, dScale, dShift []float32) Matrix
	// Combine returns x·a + y·b + c by column.
	Combine(x, y Matrix, a, b, c []float32) Matrix
	// ColumnSums returns Σ x and Σ x·y for each column, one after the other.
	// It borrows both.
	ColumnSums(x, y Matrix) []float64
	// BiasGrad sets db to g's column sums and returns g.
	BiasGrad(g Matrix, db []float32) Matrix
	// LayerNorm gives each row mean 0 and variance 1.
	LayerNorm(x Matrix, epsilon float32) Matrix
	LayerNormGrad(g, x Matrix, epsilon float32) Matrix
	// Activate returns dropout(f(x)).
	Activate(x Matrix, f Function, dropout Dropout) Matrix
	ActivateGrad(g, x Matrix, f Function, dropout Dropout) Matrix
}

// Neighbours passes messages along edges. The sources are the rows of own
// followed by those of halo, and gradients come back in the same two pieces.
type Neighbours interface {
	// Graph takes over the slices of edges.
	Graph(edges Edges) Graph

	// Aggregate returns out[i] = Σ_j weight[i,j]·source[j]. The graph must have weights.
	Aggregate(graph Graph, own, halo Matrix) Matrix
	AggregateGrad(graph Graph, g Matrix) (own, halo Matrix)

	// Pool returns out[i] = max(0, max_j source[j]). Equal maxima share the gradient.
	Pool(graph Graph, own, halo Matrix) Matrix
	PoolGrad(graph Graph, g, own, halo Matrix) (dOwn, dHalo Matrix)

	// Attend returns out[i] = Σ_j α[i,j]·source[j] in each head, where
	// α[i,·] = dropout(softmax_j(leaky(Source·source[j] + Target·source[i]))).
	// The graph must have no weights.
	Attend(graph Graph, own, halo Matrix, attention Attention) Matrix
	// AttendGrad also sets dSource and dTarget.
	AttendGrad(graph Graph, g, own, halo Matrix, attention Attention, dSource, dTarget []float32) (dOwn, dHalo Matrix)
}
