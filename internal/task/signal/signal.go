// Package signal measures cheaply what some features tell about the classes of training nodes.
package signal

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kerf-gnn/kerf/internal/graph"
)

const (
	maxNodes = 2000
	// maxClasses bounds the cost: further classes are merged with these.
	maxClasses = 32
)

// Sample is some training nodes with their classes.
type Sample struct {
	Nodes  []int32
	labels []int
	sizes  []int // of the classes
}

// Draw samples the training nodes. rank orders them at random, and may depend on their ids alone.
func Draw(labels []int32, splits []graph.Split, rank func(node int) uint64) Sample {
	type ranked struct {
		rank uint64
		node int32
	}
	var training []ranked
	for node, split := range splits {
		if split == graph.Train && labels[node] != graph.Unlabelled {
			training = append(training, ranked{rank(node), int32(node)})
		}
	}
	slices.SortFunc(training, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	var s Sample
	numbers := map[int32]int{}
	for _, drawn := range training[:min(len(training), maxNodes)] {
		class := labels[drawn.node] % maxClasses
		if _, seen := numbers[class]; !seen {
			numbers[class], s.sizes = len(s.sizes), append(s.sizes, 0)
		}
		s.Nodes, s.labels = append(s.Nodes, drawn.node), append(s.labels, numbers[class])
		s.sizes[numbers[class]]++
	}
	return s
}

// Rank returns the columns of features, first those whose variance lies most between the classes, and how many of
// them have more there than chance explains.
func (s Sample) Rank(features *graph.Features) (columns []int, informative int) {
	nodes, classes := float64(len(s.Nodes)), len(s.sizes)
	sums, squares := make([]float64, features.Cols*classes), make([]float64, features.Cols)
	for i, node := range s.Nodes {
		places, values := features.Row(int(node))
		for column, value := range values {
			if places != nil {
				column = int(places[column])
			}
			sums[column*classes+s.labels[i]] += float64(value)
			squares[column] += float64(value) * float64(value)
		}
	}
	// By chance, nodes·R² follows χ² with classes − 1 degrees of freedom.
	freedom := float64(max(classes-1, 0))
	bar := freedom + 5*math.Sqrt(2*freedom) + 5
	scores := make([]float64, features.Cols)
	for column := range scores {
		byClass := sums[column*classes:][:classes]
		mean, between := floats.Sum(byClass)/nodes, 0.0
		for class, sum := range byClass {
			between += math.Pow(sum/float64(s.sizes[class])-mean, 2) * float64(s.sizes[class])
		}
		if variance := squares[column]/nodes - mean*mean; variance > 1e-12*mean*mean {
			scores[column] = between / variance
		}
		if scores[column] > bar {
			informative++
		}
		columns = append(columns, column)
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return columns, informative
}

// Helps reports whether a linear model clearly gains from the columns of x that follow the first base ones.
// x has a row for each of the sample's nodes, and is overwritten.
func (s Sample) Helps(x *mat.Dense, base int) bool {
	const leastGain, leastDeviations = 0.03, 2
	targets := mat.NewDense(len(s.Nodes), len(s.sizes), nil)
	for row, label := range s.labels {
		targets.Set(row, label, 1)
	}
	centre(targets, false)
	centre(x, true)
	without, with := leaveOneOut(x.Slice(0, len(s.Nodes), 0, base), targets), leaveOneOut(x, targets)
	gain, deviation := stat.MeanStdDev(floats.SubTo(with, without, with), nil)
	return gain > leastGain*stat.Mean(without, nil) && gain > leastDeviations*stat.StdErr(deviation, float64(len(s.Nodes)))
}

// centre gives each column a mean of 0 and, if asked, a variance of 1.
func centre(m *mat.Dense, scale bool) {
	_, cols := m.Dims()
	for j := range cols {
		column := mat.Col(nil, j, m)
		mean, deviation := stat.PopMeanStdDev(column, nil)
		floats.AddConst(-mean, column)
		if scale && deviation > 1e-6*math.Abs(mean) {
			floats.Scale(1/deviation, column)
		}
		m.SetCol(j, column)
	}
}

// leaveOneOut returns each row's squared error under ridge regression on the other rows, with the best of a few
// penalties. That error is the residual / (1 − leverage), so nothing is fitted twice.
func leaveOneOut(x mat.Matrix, targets *mat.Dense) (best []float64) {
	rows, _ := x.Dims()
	var gram mat.SymDense
	gram.SymOuterK(1, x.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(&gram, true) {
		return make([]float64, rows)
	}
	var basis, rotated mat.Dense // the columns of rotated are orthogonal, so each is fitted alone
	eigen.VectorsTo(&basis)
	rotated.Mul(x, &basis)
	variances := eigen.Values(nil)
	for _, penalty := range []float64{0.01, 0.1, 1, 10} {
		var shrunk, weights, fitted mat.Dense
		shrunk.Apply(func(_, j int, value float64) float64 { return value / (variances[j] + penalty*float64(rows)) }, &rotated)
		weights.Mul(shrunk.T(), targets)
		fitted.Mul(&rotated, &weights)
		errors := make([]float64, rows)
		for row := range errors {
			leverage := 1/float64(rows) + floats.Dot(shrunk.RawRowView(row), rotated.RawRowView(row))
			errors[row] = math.Pow(floats.Distance(fitted.RawRowView(row), targets.RawRowView(row), 2)/(1-leverage), 2)
		}
		if best == nil || floats.Sum(errors) < floats.Sum(best) {
			best = errors
		}
	}
	return best
}
