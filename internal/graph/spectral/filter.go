// Package spectral gives each node a vector that tells where in its graph it lies.
//
// The vectors are the rows of f(S)·X. S is the normalised adjacency, X is noise that is keyed by the nodes' ids, and f is a
// polynomial that keeps the eigenvalues at the ends of S's spectrum. That is a random projection of the leading eigenvectors,
// which are never computed (Ramasamy and Madhow, "Compressive spectral embedding", NeurIPS 2015). Eigenvectors swap and
// turn when a graph changes a little. f(S) changes only as much as S does, so a few numbers make the vectors again on any graph.
package spectral

import (
	"context"
	"math"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Stored filters depend on maxWidth, order and sharpness.
const (
	// maxWidth is the length of the vectors, unless the graph is tiny.
	maxWidth = 128
	// order is the degree of the step's polynomial.
	order = 24
	// sharpness is the number of deviations of the step's blur at which its series is cut off.
	sharpness = 3.5
	// passedPerNumber eigenvectors are mixed into a vector for each of its numbers.
	passedPerNumber = 2
)

// Filter is all that is fitted to a graph. The zero Filter gives vectors without numbers.
type Filter struct {
	// Width is the length of a vector. Its last Negative numbers come from the eigenvalues below −Cutoff, where
	// neighbours have opposite signs, and the others from those above Cutoff.
	Width    int     `json:"width"`
	Negative int     `json:"negative"`
	Cutoff   float64 `json:"cutoff"`
	// Regulariser is added to every degree, or the leading eigenvectors would each pick out one dangling tree
	// (Qin and Rohe, "Regularized spectral clustering under the degree-corrected stochastic blockmodel", NeurIPS 2013).
	Regulariser float64 `json:"regulariser"`
	// Radius is at least the largest eigenvalue in the graph of the fit.
	Radius float64 `json:"radius"`
}

// Valid reports whether Fit could have returned f, or it is zero.
func (f Filter) Valid() bool {
	return f == Filter{} || f.Width > 0 && f.Width <= maxWidth && f.Negative >= 0 && f.Negative < f.Width &&
		f.Regulariser > 0 && f.Cutoff >= 0 && f.Cutoff <= f.Radius && f.Radius > 0 && f.Radius <= 1
}

// Graph is an undirected graph, with a key for each node that follows from its id.
type Graph struct {
	graph.Adjacency
	Keys []keyed.Key
}

// Fit returns the filter that passes the leading eigenvectors. In a bipartite graph the
// negative eigenvalues only repeat the positive ones, so they are left out.
func Fit(ctx context.Context, g Graph, bipartite bool) (Filter, error) {
	return FitLeading(ctx, g, bipartite, passedPerNumber*maxWidth)
}

// FitLeading is Fit for about so many eigenvectors at most, which suits few labels.
func FitLeading(ctx context.Context, g Graph, bipartite bool, most int) (Filter, error) {
	linked, volume := 0, 0.0
	for node := range g.Nodes() {
		if degree := g.Degree(node); degree > 0 {
			linked, volume = linked+1, volume+float64(degree)
		}
	}
	f := Filter{Width: min(max(linked/8, 4), maxWidth, 2*most), Regulariser: 1}
	if linked > 0 {
		f.Regulariser = float64(float32(volume / float64(2*linked)))
	}
	s, err := newOperator(g, f.Regulariser, 0)
	if err != nil {
		return f, err
	}
	defer s.free()
	f.Radius = s.radius
	density, err := s.density(ctx)
	if err != nil {
		return f, err
	}
	passed := func(cutoff float64) (positive, negative float64) {
		series := step(cutoff / f.Radius)
		if bipartite {
			return density.passed(series), 0
		}
		return density.passed(series), density.passed(mirror(series))
	}
	wanted := float64(min(passedPerNumber*f.Width, linked/8, most))
	// Bisection on a coarse grid, so that the rounding of another processor gives the same filter.
	for stride := f.Radius / 2; stride > f.Radius/1024; stride /= 2 {
		if positive, negative := passed(f.Cutoff + stride); positive+negative > wanted {
			f.Cutoff += stride
		}
	}
	if positive, negative := passed(f.Cutoff); negative > 0 {
		f.Negative = min(int(math.Round(float64(f.Width)*negative/(positive+negative))), f.Width/2)
	}
	return f, nil
}

// step returns the Chebyshev series of a step up at cutoff, blurred by a Gaussian in the angle acos(λ).
func step(cutoff float64) []float64 {
	angle, series := math.Acos(cutoff), make([]float64, order+1)
	series[0] = angle / math.Pi
	for j := 1.0; int(j) <= order; j++ {
		damping := math.Exp(-math.Pow(sharpness*j/float64(order), 2) / 2)
		series[int(j)] = 2 * math.Sin(j*angle) / (j * math.Pi) * damping
	}
	return series
}

// series returns that of f(λ) = λ·step(λ), in units of radius. The factor lets the few eigenvectors that stand out from
// the rest lead. λ·T[j] = (T[j+1] + T[|j−1|])/2.
func (f Filter) series(radius float64) []float64 {
	product := make([]float64, order+2)
	for j, coefficient := range step(f.Cutoff / radius) {
		product[j+1] += coefficient / 2
		product[max(j-1, 1-j)] += coefficient / 2
	}
	return product
}

// mirror returns the series of f(−λ).
func mirror(series []float64) []float64 {
	mirrored := make([]float64, len(series))
	for j, coefficient := range series {
		mirrored[j] = coefficient * float64(1-2*(j%2))
	}
	return mirrored
}
