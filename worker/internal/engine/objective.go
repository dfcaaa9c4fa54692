package engine

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// newObjective is collective.
func (e *Engine) newObjective(s *share) (_ task.Objective, err error) {
	a := &e.assignment
	shard := task.Shard{
		Rows: s.known(), Edges: s.adjacency, Sources: s.sources.nodes,
		Backend: e.backend, Peers: &taskPeers{engine: e, own: s.nodes}, Seed: a.Seed, Sampled: a.Fanout != nil,
	}
	if a.Distillation != nil {
		if shard.Teacher, err = e.teacherOutputs(s, a.Distillation); err != nil {
			return nil, err
		}
	}
	return task.Of(a.Task.Name).Objective(a.Task, shard)
}

func (l labelling) known() task.Rows {
	return task.Rows{Nodes: l.nodes, Labels: l.labels, Splits: l.splits}
}

func (e *Engine) teacherOutputs(s *share, d *protocol.Distillation) (*graph.Features, error) {
	if err := d.Teacher.Validate(); err != nil {
		return nil, err
	}
	if size := d.Teacher.Layout().Size; len(d.Weights) != size {
		return nil, fmt.Errorf("got %d weights for a teacher that has %d", len(d.Weights), size)
	}
	v, err := e.newView(s, d.Teacher, false)
	if err != nil {
		return nil, err
	}
	defer v.release()
	logits, err := v.logits(d.Weights)
	if err != nil {
		return nil, err
	}
	defer logits.Release()
	return task.ReadAll(e.backend, logits), nil
}

// taskPeers implements task.Peers.
type taskPeers struct {
	engine   *Engine
	own      []int32
	frontier *frontier // its halo is every node of every other worker
}

func (p *taskPeers) AllReduce(values []float64) error { return p.engine.peers.sum(values) }

func (p *taskPeers) AllNodes() ([]int32, error) {
	all, lengths, err := p.engine.peers.pool(p.own)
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
		nodes[i] = p.frontier.sources.number[node]
	}
	p.frontier.restart(rows)
	h, _, err := p.frontier.admit(nodes)
	return p.frontier.rows, taskHalo{h}, err
}

type taskHalo struct{ *halo }

func (h taskHalo) Release() { h.release() }
