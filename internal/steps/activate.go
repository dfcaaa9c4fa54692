package steps

import "github.com/kerf-gnn/kerf/internal/device"

// Site is a place in a layer where values may be dropped.
type Site uint8

// The sites of dropout.
const (
	Nowhere Site = iota
	AtInput
	AtHidden
	AtAttention
)

func (p *Pass) dropout(layer int, site Site) device.Dropout {
	rates := [...]float64{AtInput: p.Rates.Input, AtHidden: p.Rates.Hidden, AtAttention: p.Rates.Attention}
	return device.Dropout{Probability: rates[site], Key: p.Key.With(layer).With(int(site)), Nodes: p.Nodes}
}

// Activate is y = dropout(f(x)).
type Activate struct {
	Function device.Function
	Layer    int
	Site     Site
}

// Forward implements Step. dx = dropout(g)·f'(x), with the same mask.
func (s Activate) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	dropout := pass.dropout(s.Layer, s.Site)
	if !pass.training() {
		return pass.Backend.Activate(x, s.Function, dropout), nil, nil
	}
	return pass.Backend.Activate(x.Retain(), s.Function, dropout), func(g device.Matrix) (_, _ device.Matrix, _ error) {
		return pass.Backend.ActivateGrad(g, x, s.Function, dropout), nil, nil
	}, nil
}
