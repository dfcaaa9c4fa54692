package predict

import "github.com/kerf-gnn/kerf/internal/scratch"

// withinBudget runs a pass of the model over the graph, with its large arrays in scratch files if they would not fit.
func (p *predictor) withinBudget(pass func() error) error {
	if scratch.HasRoom(p.model.InferenceBytes(p.graph)) {
		return pass()
	}
	if err := p.graph.Spill(); err != nil {
		return err
	}
	return scratch.PlanRest().Do(pass)
}
