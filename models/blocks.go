package models

import (
	"context"
	"math"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
)

// excerpt is some nodes of a graph, or all, with the edges that the first of them depend on.
type excerpt struct {
	features []dataset.Features // by type
	// hops has the edges into the nodes that are answered first. The last that is given stands for all farther ones too.
	hops     []program.Hop
	grouping graph.Grouping // of a typed graph's nodes
}

// among returns how many of the first so many nodes are of each type.
func (x *excerpt) among(first int) []int {
	if x.grouping.Members == nil {
		return []int{first}
	}
	return x.grouping.Among(first)
}

// answered returns how many nodes get an answer.
func (x *excerpt) answered() int {
	if len(x.hops) == 0 {
		return x.features[0].Rows
	}
	return x.among(x.hops[0].Adjacency.Nodes())[0]
}

// options returns how a model is best run on the excerpt.
func (x *excerpt) options(scaling dataset.Scaling) program.Options {
	options := program.Options{Sparse: x.features[0].Sparse() && scaling.Mean == nil} // a mean fills them
	for _, features := range x.features {
		options.Rows = append(options.Rows, features.Rows)
	}
	if len(x.hops) > 0 && graph.Sum(options.Rows) > 2*x.hops[len(x.hops)-1].Adjacency.Nodes() {
		options.Schedule = program.Sampled
	}
	return options
}

// blocks puts the edges on the device, for each of a program's hops.
func (x *excerpt) blocks(ctx context.Context, backend device.Backend, p *program.Program) (blocks []program.Block, err error) {
	for index := range p.Hops() {
		if index >= len(x.hops) {
			blocks = append(blocks, blocks[index-1])
			continue
		}
		hop := x.hops[index]
		if edges := int64(len(hop.Sources)) + int64(x.features[0].Rows); program.SelfLoops(p.Weightings) && edges > math.MaxInt32 {
			return nil, fault.Inputf("the graph has %d edges with self loops, and one pass takes at most %d; predict it part by part", edges, math.MaxInt32)
		}
		byRelation := []graph.Adjacency{hop.Adjacency}
		if x.grouping.Members != nil {
			if byRelation, err = x.grouping.Split(&hop.Adjacency, p.Schema.Relations); err != nil {
				return nil, fault.Inputf("%w", err)
			}
		}
		block := program.NewBlock(x.among(hop.Adjacency.Nodes()), x.among(hop.Own))
		for _, relation := range program.Relations(p.Weightings) {
			hop.Adjacency, hop.Own = byRelation[relation], block.Own[p.Schema.Relations[relation].From]
			block.Add(backend, relation, hop, noHalo{ctx, backend}, p.Weightings)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}
