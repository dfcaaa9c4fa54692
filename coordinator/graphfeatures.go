package coordinator

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/signal"
)

// Offer says to which data --graph-features auto may add features. Data without any always gets them.
type Offer int

// The offers.
const (
	// ToFeatureless is for a model that the user has spelt out.
	ToFeatureless Offer = iota
	// ToUninformative is for parts, on which any model may be trained: columns that tell nothing are as good as none.
	ToUninformative
	// ToWeak is for a model that Kerf chooses.
	ToWeak
)

const (
	// manyColumns are enough by themselves, unless they are dense and hardly any is informative.
	manyColumns, enoughInformative = 100, 16
	// probedFeatures are the most of the data's own that the linear model reads.
	probedFeatures = 48
)

func offerOf(given config.Given, c *config.Config) Offer {
	if given.LeavesModelOpen(c) && c.StudentKind != config.MLPStudent { // that student is to need no edges
		return ToWeak
	}
	return ToFeatureless
}

// addGraphFeatures returns the graph with the features that --graph-features gives it. held is nil unless edges were held out.
func addGraphFeatures(
	ctx context.Context, g *dataset.Graph, c *config.Config, offer Offer, held holdout.Pairs, notes io.Writer,
) (with *dataset.Graph, err error) {
	options := dataset.GraphFeatureOptions{OnlyDegrees: c.GraphFeatures == config.DegreeFeatures, Inductive: c.Inductive}
	switch {
	case c.GraphFeatures == config.OnwardFeatures && !g.Encoding.HasOnward():
		err = fault.Inputf("--graph-features onward needs --time-column for the nodes, and edges with times of their own")
	case c.GraphFeatures == config.NoFeatures, c.GraphFeatures == config.OnwardFeatures:
	case c.GraphFeatures != config.AutoFeatures:
		with, err = g.WithGraphFeatures(ctx, options)
	case g.Schema.Typed() && g.Times == nil:
		with, err = withFeaturesForTables(ctx, g, options, offer)
	case g.Times != nil, g.Rows != nil, g.Features.Cols > 0 && offer == ToFeatureless:
	case c.Data.Pairs: // the spectral projection says where a node lies; a model needs some input beside it
		if g.Features.Cols == 0 {
			with, err = g.WithGraphFeatures(ctx, dataset.GraphFeatureOptions{OnlyDegrees: true})
		}
	case held != nil:
		with, err = withFeaturesForLinks(ctx, g, held)
	default:
		with, err = withFeaturesForClasses(ctx, g, options, offer)
	}
	switch {
	case err != nil:
		return nil, err
	case with == nil && g.Features.Cols == 0:
		return g, g.AddRandomVectors(ctx, dataset.Options{Notes: notes})
	case with == nil:
		return g, nil
	}
	made := "its degree"
	if width := with.Encoding.Graph.Spectral.Width; width > 0 {
		made = fmt.Sprintf("a spectral vector of %d numbers and its degree", width)
	}
	if g.Schema.Typed() {
		made = fmt.Sprintf("a spectral vector of %d numbers", with.Encoding.Graph.Width())
	}
	if notes != nil {
		fmt.Fprintf(notes, "each %s gets features from the edges: %s (--graph-features)\n", g.Encoding.Noun(), made)
	}
	return with, nil
}

// withFeaturesForClasses returns nil if the graph's own features will do.
func withFeaturesForClasses(ctx context.Context, g *dataset.Graph, o dataset.GraphFeatureOptions, offer Offer) (*dataset.Graph, error) {
	if g.Features.Cols == 0 {
		return g.WithGraphFeatures(ctx, o)
	}
	probe := newFeatureProbe(g, offer)
	if probe == nil {
		return nil, nil
	}
	with, err := g.WithGraphFeatures(ctx, o)
	if err != nil || !probe.gainsFrom(with) {
		return nil, err
	}
	return with, nil
}

// withFeaturesForTables offers them to any model, as nothing else tells apart the rows that are known only by their
// keys. With many labels a model finds more in them than the probe does, and the race tries one that ignores them.
func withFeaturesForTables(
	ctx context.Context, g *dataset.Graph, o dataset.GraphFeatureOptions, offer Offer,
) (*dataset.Graph, error) {
	const manyLabels = 1000
	switch {
	case len(g.Adjacency.Sources) == 0:
		return nil, nil
	case offer == ToWeak && g.TrainingLabels() >= manyLabels:
		return g.WithGraphFeatures(ctx, o)
	}
	return withFeaturesForClasses(ctx, g, o, ToWeak)
}

// withFeaturesForLinks reads no labels. A model learns its training edges by heart from spectral vectors,
// so they are given only where they tell the validation edges better than the degrees do.
func withFeaturesForLinks(ctx context.Context, g *dataset.Graph, validation holdout.Pairs) (*dataset.Graph, error) {
	if countColumns(g) >= manyColumns {
		return nil, nil
	}
	with, err := g.WithGraphFeatures(ctx, dataset.GraphFeatureOptions{})
	if err != nil {
		return nil, err
	}
	byVectors, _ := holdout.Score(validation.Dots(func(node int32) []float32 {
		return with.Encoding.Graph.VectorOf(&with.Features, int(node))
	}))
	byDegrees, _ := holdout.Score(validation.Dots(func(node int32) []float32 { return []float32{g.Adjacency.Degree(int(node))} }))
	if byVectors > byDegrees {
		return with, nil
	}
	return g.WithGraphFeatures(ctx, dataset.GraphFeatureOptions{OnlyDegrees: true})
}

// fitScaling returns what the settings make of the parts' features. Trained weights keep the scaling that they know.
func (r *run) fitScaling() (dataset.Scaling, error) {
	if r.warm != nil {
		return r.warm.teacher().Scaling, nil
	}
	if r.source != nil && r.source.summary.Teacher != nil {
		return r.source.scaling(r.modelPath(r.source.folder, runfolder.Teacher, 0))
	}
	scaling, err := dataset.FitScaling(r.config.FeatureNorm, r.parts.ColumnStats)
	if r.config.MaskGraphFeatures {
		scaling = masked(scaling, r.parts.Graph.Features, r.parts.Graph.GraphFeatures)
	}
	return scaling, err
}

// masked returns the scaling that also turns the last few of the features into zeros.
func masked(scaling dataset.Scaling, features, last int) dataset.Scaling {
	if last == 0 {
		return scaling
	}
	scale := slices.Repeat([]float32{1}, features)
	copy(scale, scaling.Scale)
	clear(scale[features-last:])
	scaling.Scale = scale
	return scaling
}

// countColumns counts each number of a list or a matrix, but a category only once.
func countColumns(g *dataset.Graph) (count int) {
	if g.Encoding == nil {
		return g.Features.Cols
	}
	for _, c := range g.Encoding.Columns {
		switch c.Kind {
		case dataset.KindList, dataset.KindMatrix, dataset.KindIndices:
			count += c.Width
		default:
			count++
		}
	}
	return count
}

// featureProbe asks whether a linear model of some training nodes' classes gains from the graph's features, when it
// reads the nodes' own and the mean of their neighbours' already.
type featureProbe struct {
	graph  *dataset.Graph
	sample signal.Sample
	best   []int // of the graph's own features
}

// newFeatureProbe returns nil where the graph's own features are plainly enough, or the labels too few to tell.
func newFeatureProbe(g *dataset.Graph, offer Offer) *featureProbe {
	const leastNodes = 10
	many := countColumns(g) >= manyColumns
	if many && g.Features.Sparse() { // a bag of words
		return nil
	}
	if g.Adjacency.CheckSigned("") != nil { // nobody asked for what would be refused
		return nil
	}
	sample := signal.Draw(g.Strata(), g.Splits, func(node int) uint64 {
		return uint64(keyed.Key(crc32.ChecksumIEEE([]byte(g.ID(node)))).With(0))
	})
	if len(sample.Nodes) < leastNodes {
		return nil
	}
	ranked, informative := sample.Rank(&g.Features)
	if many && informative >= enoughInformative || offer == ToUninformative && informative > 0 {
		return nil
	}
	return &featureProbe{g, sample, ranked[:min(len(ranked), probedFeatures)]}
}

func (p *featureProbe) gainsFrom(with *dataset.Graph) bool {
	const mostNeighbours = 200
	g, made, base := p.graph, with.FeaturesInTraining(), 2*len(p.best)
	x, row := mat.NewDense(len(p.sample.Nodes), base+made.Cols-g.Features.Cols, nil), make([]float32, made.Cols)
	for i, node := range p.sample.Nodes {
		inputs := x.RawRowView(i)
		made.CopyRow(row, int(node))
		for j, column := range p.best {
			inputs[j] = float64(row[column])
		}
		for j, value := range row[g.Features.Cols:] {
			inputs[base+j] = float64(value)
		}
		means, count := inputs[len(p.best):base], 0.0
		for _, source := range g.Adjacency.SourcesOf(int(node)) {
			if count == mostNeighbours || int(source) >= g.Examples() || with.Encoding.Graph.Inductive && g.Splits[source] == dataset.Test {
				continue
			}
			count++
			g.Features.CopyRow(row, int(source))
			for j, column := range p.best {
				means[j] += (float64(row[column]) - means[j]) / count
			}
		}
	}
	return p.sample.Helps(x, base)
}
