package dataset

import "github.com/kerf-gnn/kerf/internal/graph"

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
	p, nonZero := &Period{}, 0
	for node, stage := range g.Stages {
		if stage == Training {
			_, values := g.Features.Row(node)
			count, _ := graph.Inspect(values)
			nonZero += count
			p.Nodes++
			p.Edges += len(g.Adjacency.SourcesOf(node))
		}
	}
	p.Density = float64(nonZero) / max(1, float64(p.Nodes)*float64(g.Features.Cols))
	return p
}

// Timed reports whether no node of the graph sees anything later than its own time.
func (s Summary) Timed() bool { return s.TrainingPeriod != nil }

// AsOfTraining returns what the summary would be without the nodes that come after training.
func (s Summary) AsOfTraining() Summary {
	if p := s.TrainingPeriod; p != nil {
		s.Nodes, s.Edges, s.Density, s.Sparse = p.Nodes, p.Edges, p.Density, p.Density <= 0.5
	}
	return s
}
