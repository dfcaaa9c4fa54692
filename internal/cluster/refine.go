package cluster

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Load is a quantity that parts should have equal shares of.
type Load struct {
	Amounts   []int32 // one per node
	Tolerance float64 // how far a part may be from the mean, as a fraction of it
}

// Total returns the sum of the amounts.
func (l Load) Total() int64 {
	var total int64
	for _, amount := range l.Amounts {
		total += int64(amount)
	}
	return total
}

// Contract returns the load of each cluster of a level.
func (l Load) Contract(level Level) Load {
	amounts := make([]int32, len(level.Sizes))
	for node, label := range level.Labels {
		amounts[label] += l.Amounts[node]
	}
	return Load{Amounts: amounts, Tolerance: l.Tolerance}
}

// account tracks one load over the parts.
type account struct {
	amounts     []int32
	totals      []int64 // by part
	least, most int64
}

// refiner moves single nodes of a symmetric graph between parts.
type refiner struct {
	graph    *Graph
	parts    []int32
	accounts []account
	votes    *tally
}

// Refine moves nodes among k parts to even out the loads and then to cut fewer
// edges, in so many rounds. The first load must count nodes: it is always
// brought within its tolerance, so no part stays empty. The others are evened
// out as far as the first allows.
func Refine(g *Graph, parts []int32, k int, loads []Load, rounds int) {
	r := &refiner{graph: g, parts: parts, votes: newTally(k)}
	for _, load := range loads {
		mean := float64(load.Total()) / float64(k)
		totals := make([]int64, k)
		for node, part := range parts {
			totals[part] += int64(load.Amounts[node])
		}
		r.accounts = append(r.accounts, account{
			amounts: load.Amounts,
			totals:  totals,
			least:   int64(min(math.Floor(mean), math.Ceil(mean*(1-load.Tolerance)))),
			most:    int64(max(math.Ceil(mean), math.Floor(mean*(1+load.Tolerance)))),
		})
	}
	for index := range r.accounts {
		r.balance(index)
	}
	for round := range rounds {
		r.improve(keyed.Key(round), Heat*float64(max(0, rounds-2-round))/float64(rounds))
	}
}

var Heat = 0.5

// improve moves each node to the part that it is tied to most. Greedy moves
// alone stall at once, so a node also takes ties, and with some chance a move
// that loses up to heat times the weight that holds it.
func (r *refiner) improve(key keyed.Key, heat float64) {
	for node := range int32(len(r.parts)) {
		r.votes.add(r.graph, node, r.parts)
		own := r.parts[node]
		best, most := own, int32(0)
		for _, part := range r.votes.labels() {
			if weight := r.votes.weights[part]; part != own && weight > most {
				best, most = part, weight
			}
		}
		held := float64(r.votes.weights[own])
		r.votes.reset()
		if best == own || float64(most) < held*(1-heat) {
			continue
		}
		chance := float64(key.Of(node)) / (1 << 32)
		if float64(most) >= held*(1-heat*chance) && r.allows(r.accounts, node, best) {
			r.move(node, best)
		}
	}
}

// allows reports whether a move takes no part out of, or further from, its bounds.
func (r *refiner) allows(accounts []account, node, to int32) bool {
	for i := range accounts {
		a := &accounts[i]
		amount := int64(a.amounts[node])
		if amount > 0 && (a.totals[to]+amount > a.most || a.totals[r.parts[node]]-amount < a.least) {
			return false
		}
	}
	return true
}

func (r *refiner) move(node, to int32) {
	for i := range r.accounts {
		a := &r.accounts[i]
		a.totals[r.parts[node]] -= int64(a.amounts[node])
		a.totals[to] += int64(a.amounts[node])
	}
	r.parts[node] = to
}

// balance brings the parts within the bounds of one account without breaking
// those of the accounts before it. The moves that lose the least go first: a
// node must find in its new part a falling share of the weight that held it.
func (r *refiner) balance(index int) {
	a := &r.accounts[index]
	for _, share := range []float64{1, 0.75, 0.5, 0.25, 0, 0} {
		if slices.Min(a.totals) >= a.least && slices.Max(a.totals) <= a.most {
			return
		}
		lightest := lightestPart(a.totals)
		for node := range int32(len(r.parts)) {
			own, amount := r.parts[node], int64(a.amounts[node])
			if amount == 0 || a.totals[own] <= a.most && a.totals[lightest] >= a.least {
				continue
			}
			r.votes.add(r.graph, node, r.parts)
			best, most := own, share*float64(r.votes.weights[own])
			consider := func(part int32) {
				weight := float64(r.votes.weights[part])
				needed := a.totals[own] > a.most || a.totals[part] < a.least
				if weight >= most && needed && r.allows(r.accounts[:index+1], node, part) {
					best, most = part, weight
				}
			}
			consider(lightest)
			for _, part := range r.votes.labels() {
				consider(part)
			}
			r.votes.reset()
			if best != own {
				r.move(node, best)
				lightest = lightestPart(a.totals)
			}
		}
	}
}

func lightestPart(totals []int64) int32 { return int32(slices.Index(totals, slices.Min(totals))) }
