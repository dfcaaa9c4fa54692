package models

import (
	"fmt"

	"github.com/kerf-gnn/kerf/internal/program"
)

// message adds the PyG module of the given name for one relation, without a root weight or a bias. x is
// the state of its sources and z that of its targets.
type message func(name string, relation int, x, z *program.Node) *program.Node

// typedStack is the model of a typed graph. Each type's features have a linear layer of their own. Every layer
// then is PyG's HeteroConv with aggr="sum", plus one linear map of each type's own state, and a head ends the model:
//
//	h⁰[t] = σ(x[t]·W + b)    hˡ⁺¹[t] = σ(hˡ[t]·W + b + Σ_{r into t} message_r(hˡ[from r]))
//
// σ is the norm, the activation and dropout. A state that cannot reach the examples is never built, and has no weights.
// Schlichtkrull et al., "Modeling Relational Data with Graph Convolutional Networks", ESWC 2018.
type typedStack struct {
	*program.Builder
	activation func(*program.Node) *program.Node
	message    message
	states     map[[2]int]*program.Node // by layer and type
}

func buildTyped(b *program.Builder, activation func(*program.Node) *program.Node, m message) *program.Node {
	s := &typedStack{Builder: b, activation: activation, message: m, states: map[[2]int]*program.Node{}}
	return b.Dense("head", s.state(b.Layers, 0), b.Classes)
}

// state returns that of a type after so many layers.
func (s *typedStack) state(layers, nodeType int) *program.Node {
	key := [2]int{layers, nodeType}
	if s.states[key] == nil {
		var h *program.Node
		if layers == 0 {
			h = s.Dense(fmt.Sprint("inputs.", nodeType), s.Dropout(s.Input(nodeType)), s.Hidden)
		} else {
			h = s.convolve(layers-1, nodeType)
		}
		s.states[key] = s.Dropout(s.activation(s.Norm(fmt.Sprintf("norms.%d.%d", layers, nodeType), h)))
	}
	return s.states[key]
}

func (s *typedStack) convolve(layer, nodeType int) *program.Node {
	z, bound := s.state(layer, nodeType), program.Kaiming(s.Hidden)
	var sum *program.Node
	join := func(term *program.Node) {
		if sum != nil {
			term = s.Add(sum, term)
		}
		sum = term
	}
	for index, relation := range s.Schema.Relations {
		if relation.To == nodeType {
			join(s.message(fmt.Sprintf("convs.%d.%d", layer, index), index, s.state(layer, relation.From), z))
		}
	}
	root := fmt.Sprintf("roots.%d.%d", layer, nodeType)
	join(s.Linear(z, s.Weight(root+".weight", s.Hidden, s.Hidden, bound)))
	if s.Residual {
		join(z)
	}
	return s.Bias(root+".bias", sum, bound)
}

// meanMessage is SAGEConv's: mean_j(x[j])·W.
func meanMessage(b *program.Builder) message {
	return func(name string, relation int, x, _ *program.Node) *program.Node {
		mean := b.Aggregate(x, program.Weighting{Kind: program.Mean, Relation: relation})
		return b.Linear(mean, b.Weight(name+".lin_l.weight", x.Width, b.Hidden, program.Kaiming(x.Width)))
	}
}
