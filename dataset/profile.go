package dataset

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/drift"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

type (
	// Origin is a run of Width features from First on, of one Type of node, under the Name of the Column that they
	// come from or of what Kerf made.
	Origin = columns.Origin
	// Usual is how a column looked in training: the share of it that was Filled, and its Range.
	Usual = drift.Usual
)

// Profile is how the columns and the degrees looked in training, under the words that name each in a message.
type Profile map[string]Usual

const degreesName = "the number of neighbours"

// Fewer neighbours harm a model long before they are an eighth.
var degreesRule = drift.Rule{Empty: "0", Shrinks: 3}

// Profile describes the nodes that training may see. It leaves out what the graph's other nodes already break,
// so that a model never refuses the data that it was trained on.
func (g *Graph) Profile() Profile {
	profile, known := Profile{}, g.inner().Known()
	for _, gauge := range g.gauges(g.Encoding) {
		values := g.readGauge(&gauge, known.MayFit)
		usual := drift.Describe(values, gauge.Amounts)
		isRare := gauge.Single && usual.Filled < 0.5 // a word, which a batch may well lack
		if usual.Filled > 0 && !isRare && usual.Compare(g.readGauge(&gauge, nil), gauge.Rule) == "" {
			profile[gauge.Name] = usual
		}
	}
	usual := drift.Describe(g.readDegrees(known.MayFit), true)
	if usual.Compare(g.readDegrees(nil), degreesRule) == "" {
		profile[degreesName] = usual
	}
	return profile
}

// WithoutDegrees returns the profile for a model that reads no edges.
func (p Profile) WithoutDegrees() Profile {
	kept := Profile{}
	for name, usual := range p {
		if name != degreesName {
			kept[name] = usual
		}
	}
	return kept
}

// Drift returns a sentence for each thing in a graph that no longer looks as it did. e is the encoding that it was read with.
func (p Profile) Drift(g *Graph, e *Encoding) (found []string) {
	for _, gauge := range g.gauges(e) {
		if usual, kept := p[gauge.Name]; kept {
			found = appendSentence(found, gauge.Name, usual.Compare(g.readGauge(&gauge, nil), gauge.Rule))
		}
	}
	if usual, kept := p[degreesName]; kept {
		found = appendSentence(found, degreesName, usual.Compare(g.readDegrees(nil), degreesRule))
	}
	return found
}

// NodeDrift returns the same test for single examples, each a row of some features with so many neighbours.
func (p Profile) NodeDrift(g *Graph, e *Encoding) func(features *Features, row, degree int) []string {
	gauges := slices.DeleteFunc(g.gauges(e), func(gauge drift.Gauge) bool {
		_, kept := p[gauge.Name]
		return !kept || gauge.Type() != 0
	})
	return func(features *Features, row, degree int) (found []string) {
		for _, gauge := range gauges {
			usual, value := p[gauge.Name], gauge.Read(features, row)
			if value != 0 || !e.HasKinds() { // the other kind of node has no columns
				found = appendSentence(found, gauge.Name, usual.CompareOne(value, gauge.Rule))
			}
		}
		if usual, kept := p[degreesName]; kept && degree == 0 { // hubs are ordinary
			found = appendSentence(found, degreesName, usual.CompareOne(0, degreesRule))
		}
		return found
	}
}

func appendSentence(sentences []string, subject, rest string) []string {
	if rest == "" {
		return sentences
	}
	return append(sentences, subject+" "+rest)
}

func (g *Graph) gauges(e *Encoding) []drift.Gauge { return drift.Gauges(e.Origins(g.Features.Cols)) }

// readGauge samples the nodes that have the column, and that counts accepts unless it is nil.
func (g *Graph) readGauge(gauge *drift.Gauge, counts func(node int) bool) []float64 {
	features, first, skipped := &g.FeaturesByType()[gauge.Type()], 0, graph.NodeSet{}
	if g.Schema.Typed() {
		first = int(g.Sets[gauge.Type()].First)
	} else if g.Encoding.HasKinds() && len(g.Sets) == 2 && g.Encoding.Kinds[0].Listed != g.Encoding.Kinds[1].Listed {
		skipped = g.Sets[slices.IndexFunc(g.Encoding.Kinds, func(kind NodeKind) bool { return !kind.Listed })]
	}
	var values []float64
	for _, row := range SampleRows(features.Rows) {
		node := first + int(row)
		if isSkipped := row >= skipped.First && row < skipped.First+skipped.Count; !isSkipped && (counts == nil || counts(node)) {
			scratch.Visit()
			values = append(values, gauge.Read(features, int(row)))
		}
	}
	return values
}

func (g *Graph) readDegrees(counts func(node int) bool) (degrees []float64) {
	for _, node := range SampleRows(g.Examples()) {
		if counts == nil || counts(int(node)) {
			scratch.Visit()
			degrees = append(degrees, float64(len(g.Adjacency.SourcesOf(int(node)))))
		}
	}
	return degrees
}

// SampleRows returns a few thousand of so many, ascending. Steps of the golden ratio follow no period of a table's.
func SampleRows(rows int) []int32 {
	const most = 4096
	if rows <= most {
		return graph.Span(0, rows)
	}
	sample := make([]int32, most)
	for i := range sample {
		_, place := math.Modf(float64(i) * math.Phi)
		sample[i] = int32(place * float64(rows))
	}
	slices.Sort(sample)
	return slices.Compact(sample)
}
