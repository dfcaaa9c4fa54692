package partition

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
)

const (
	// edgeShare is roughly the share of a step that goes to edges, not nodes.
	edgeShare = 0.3
	// cutCost is roughly what a step would lengthen by if every edge ran
	// between two workers.
	cutCost = 0.5
	// maxSearched is the most parts for which all swaps are tried. More parts
	// are small enough for the first, greedy answer to be even.
	maxSearched = 48
)

// Assign gives one or more workers work in proportion to their positive
// capacities, such as their numbers of cores, and keeps neighbouring parts
// together. It returns the index of each part's worker, the same for the same arguments.
func Assign(manifest *Manifest, capacities []int) []int32 {
	workers := graph.Span(0, len(capacities))
	slices.SortStableFunc(workers, func(a, b int32) int { return cmp.Compare(capacities[b], capacities[a]) })
	workers = workers[:min(len(workers), len(manifest.Parts))]

	p := newPlanner(manifest.Parts)
	for _, worker := range workers {
		p.capacities = append(p.capacities, float64(capacities[worker]))
	}
	p.grow()
	for len(p.parts) <= maxSearched && p.swap() {
		continue
	}

	// Workers of equal capacity are interchangeable, and take groups in the order of their lowest part.
	holders := make([]int32, len(p.parts))
	byGroup := map[int]int32{}
	for part, group := range p.groups {
		if _, taken := byGroup[group]; !taken {
			next := slices.IndexFunc(workers, func(worker int32) bool { return float64(capacities[worker]) == p.capacities[group] })
			byGroup[group] = workers[next]
			workers = slices.Delete(workers, next, next+1)
		}
		holders[part] = byGroup[group]
	}
	return holders
}

// planner puts parts into groups, one for each capacity.
type planner struct {
	parts      []PartInfo
	work       []float64 // by part
	edges      float64
	capacities []float64 // by group
	groups     []int     // by part; -1 until it has one
}

func newPlanner(parts []PartInfo) *planner {
	p := &planner{parts: parts, groups: slices.Repeat([]int{-1}, len(parts))}
	var nodes float64
	for _, part := range parts {
		nodes, p.edges = nodes+float64(part.Nodes), p.edges+float64(part.Edges)
	}
	p.edges = max(p.edges, 1)
	for _, part := range parts {
		p.work = append(p.work, (1-edgeShare)*float64(part.Nodes)/max(nodes, 1)+edgeShare*float64(part.Edges)/p.edges)
	}
	return p
}

// grow fills one group after another, each time with the free part that has
// the most edges to it, until it has its share of the remaining work.
func (p *planner) grow() {
	free, work, capacity := len(p.parts), graph.Sum(p.work), graph.Sum(p.capacities)
	for group, own := range p.capacities {
		later := len(p.capacities) - 1 - group
		ties := make([]int, len(p.parts))
		var load float64
		for held := 0; free > later; held++ {
			part := p.closestFree(ties)
			if held > 0 && later > 0 && load+p.work[part]/2 > work*own/capacity {
				break
			}
			p.groups[part], load, free = group, load+p.work[part], free-1
			for _, inflow := range p.parts[part].Inflows {
				ties[inflow.Part] += inflow.Edges
			}
		}
		work, capacity = work-load, capacity-own
	}
}

func (p *planner) closestFree(ties []int) int {
	closest := -1
	for part, group := range p.groups {
		if group < 0 && (closest < 0 || ties[part] > ties[closest]) {
			closest = part
		}
	}
	return closest
}

// swap exchanges each pair of parts where that shortens a step, and reports
// whether any did.
func (p *planner) swap() bool {
	initial := p.stepTime()
	best := initial
	for a := range p.groups {
		for b := range a {
			p.groups[a], p.groups[b] = p.groups[b], p.groups[a]
			if time := p.stepTime(); time < best {
				best = time
			} else {
				p.groups[a], p.groups[b] = p.groups[b], p.groups[a]
			}
		}
	}
	return best < initial
}

// stepTime estimates a step's length, where 1 is an even share and no traffic.
func (p *planner) stepTime() float64 {
	loads := make([]float64, len(p.capacities))
	var slowest, cut float64
	for part, group := range p.groups {
		loads[group] += p.work[part]
		slowest = max(slowest, loads[group]/p.capacities[group])
		for _, inflow := range p.parts[part].Inflows {
			if p.groups[inflow.Part] != group {
				cut += float64(inflow.Edges)
			}
		}
	}
	return slowest*graph.Sum(p.capacities) + cutCost*cut/p.edges
}
