package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// newObjective is collective.
func (e *Engine) newObjective(s *shard) (_ task.Objective, err error) {
	a := &e.assignment
	lent := task.Shard{
		Rows:    s.Rows,
		Backend: e.backend, Peers: &taskPeers{engine: e, own: s.Nodes}, Seed: a.Seed, Sampled: a.Fanout != nil || a.Model.Labels > 0,
		Alone: e.peers.alone(),
	}
	if !a.Model.Schema.Typed() {
		lent.Edges, lent.Sources = s.relations[0].adjacency, s.types[0].sources.nodes
	}
	if a.Distillation != nil {
		if lent.Teacher, err = e.teacherOutputs(s, a.Distillation); err != nil {
			return nil, err
		}
	}
	return a.Task.Task().Objective(a.Task, lent)
}

func (e *Engine) teacherOutputs(s *shard, d *protocol.Distillation) (task.Table, error) {
	v, err := e.newView(s, d.Teacher, program.Rates{})
	if err != nil {
		return task.Table{}, err
	}
	defer v.Release()
	table := task.Table{Width: d.Teacher.Classes, Values: scratch.Scattered[float32](len(s.Nodes) * d.Teacher.Classes)}
	return table, e.readOutputs(v, d.Weights, s.All(), true, nil, table.Set)
}

// taskPeers implements task.Peers.
type taskPeers struct {
	engine   *Engine
	own      []int32
	frontier *frontier // its halo is every node of every other worker
}

func (p *taskPeers) AllReduce(values []float64) error { return p.engine.peers.allReduce(values) }

func (p *taskPeers) AllNodes() ([]int32, error) {
	all, lengths, err := p.engine.peers.allGatherLists(p.own)
	if err != nil {
		return nil, err
	}
	var others, owners []int32
	for rank, first := range starts(lengths)[:len(lengths)] {
		if rank != p.engine.peers.exchange.Rank() {
			others = append(others, all[first:][:lengths[rank]]...)
			owners = append(owners, slices.Repeat([]int32{int32(rank)}, lengths[rank])...)
		}
	}
	p.frontier = p.engine.newFrontier(newNumbering(p.own, others, owners))
	slices.Sort(all)
	return all, nil
}

func (p *taskPeers) Halo(rows, nodes []int32) ([]int32, task.Halo, error) {
	for i, node := range nodes {
		nodes[i] = p.frontier.sources.number(node)
	}
	p.frontier.Restart(rows)
	h, _, err := p.frontier.admit(nodes)
	return p.frontier.Rows, h, err
}
