package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/graph/svd"
)

// Stored models depend on these.
const (
	// cheapRank is the least that is fitted, which makes the vectors of a lower rank precise.
	cheapRank = 128
	// discount is the power of a target's degree by which it counts less in a source's row.
	discount = 0.3
	// Degrees are raised by these shares of their mean. Otherwise the leading vectors would be spent on a few
	// small groups at the fringe (Qin and Rohe, "Regularized spectral clustering", NeurIPS 2013).
	sourcesRaise, targetsRaise = 1.0, 0.5
)

// Basis is the leading singular vectors V of D^-½·R·D^-½, where R has a row of pairs for each source and D holds raised degrees.
type Basis struct {
	targets kernel.Dense // D^½·V
	values  []float32    // the squares of the singular values
	inward  []float32    // by target, the factor that turns its row of targets into that of D^-discount·V
}

// Fit returns a basis for projections of up to some rank.
func Fit(ctx context.Context, c Catalogue, rank int) (*Basis, error) {
	ofSources, degrees := c.degrees()
	raise(ofSources, sourcesRaise)
	unit := raise(degrees, targetsRaise) // in which neither factor below can overflow
	a := svd.Matrix{Rows: c.Known, RowKeys: Keys(c.Sources, c.ID), ColumnKeys: Keys(c.Targets, c.ID)}
	a.Rows.Weights = make([]float32, len(c.Known.Sources))
	for source, degree := range ofSources {
		for pair := a.Rows.Offsets[source]; pair < a.Rows.Offsets[source+1]; pair++ {
			a.Rows.Weights[pair] = float32(c.weight(pair) / math.Sqrt(degree*degrees[a.Rows.Sources[pair]]))
		}
	}
	values, vectors, err := svd.Leading(ctx, a, max(rank, cheapRank))
	if err != nil {
		return nil, err
	}
	b := &Basis{targets: vectors, values: values, inward: make([]float32, len(degrees))}
	for target, degree := range degrees {
		if degree > 0 {
			scale(vectors.Row(target), math.Sqrt(degree/unit))
			b.inward[target] = float32(math.Pow(degree/unit, -0.5-discount))
		}
	}
	return b, nil
}

// raise adds a share of their mean to the degrees that are not zero, and returns that mean.
func raise(degrees []float64, share float64) float64 {
	linked := 0.0
	for _, degree := range degrees {
		if degree > 0 {
			linked++
		}
	}
	mean := graph.Sum(degrees) / max(linked, 1)
	for i, degree := range degrees {
		if degree > 0 {
			degrees[i] += share * mean
		}
	}
	return mean
}

// Projection scores a source whose row of pairs is r by r·D^-discount·V·F·Vᵀ·D^½ (Shen et al., "How Powerful is Graph
// Convolution for Recommendation?", CIKM 2021). F = √(1 − λ[last]/λ) fades the vectors out. So the scores do not
// depend on the last ones, which are the least precise, nor on how vectors of one singular value are turned.
// The zero Projection scores every pair 0.
type Projection struct {
	Basis
	fade []float32
	// unit is the root mean square of the targets' lengths. In this unit, scores are alike in size for all data.
	unit float64
}

// Projection returns that on the first vectors.
func (b *Basis) Projection(rank int) Projection {
	const margin = 0.99 // keeps equal singular values from fading to nothing
	p, least := Projection{Basis: *b}, 0.0
	if rank <= len(b.values) {
		p.targets, p.values, least = b.targets.Columns(0, rank), b.values[:rank], margin*float64(b.values[rank-1])
	}
	for _, value := range p.values {
		p.fade = append(p.fade, float32(math.Sqrt(1-least/float64(value))))
	}
	sum, linked := 0.0, 0.0
	for target, factor := range p.inward {
		if factor > 0 {
			sum, linked = sum+squares(p.targets.Row(target)), linked+1
		}
	}
	p.unit = math.Sqrt(sum / max(linked, 1))
	return p
}

// Rank returns the length of its vectors.
func (p *Projection) Rank() int { return len(p.values) }

// ofSource returns the vector whose product with a row of targets is the score. weights may be nil.
func (p *Projection) ofSource(targets []int32, weights []float32) []float32 {
	vector := make([]float32, p.Rank()+kernel.Slack)
	if p.Rank() == 0 || len(targets) == 0 {
		return vector[:p.Rank()]
	}
	row := kernel.Sparse{Offsets: []int32{0, int32(len(targets))}, Indices: targets, Values: graph.Pick(p.inward, targets)}
	if weights != nil {
		largest := max(slices.Max(weights), math.SmallestNonzeroFloat32)
		for i, weight := range weights {
			row.Values[i] *= weight / largest
		}
	}
	kernel.Best().Gather(kernel.NewDense(vector, 1, p.Rank()), row, kernel.Sources{Own: p.targets}, false)
	vector = vector[:p.Rank()]
	for i, fade := range p.fade {
		vector[i] *= fade
	}
	normalise(vector)
	scale(vector, 1/p.unit)
	return vector
}

// ofTarget returns a vector by which targets can be compared.
func (p *Projection) ofTarget(target int) []float32 {
	vector := make([]float32, p.Rank())
	for i, fade := range p.fade {
		vector[i] = p.targets.Row(target)[i] * fade / float32(p.unit)
	}
	return vector
}
