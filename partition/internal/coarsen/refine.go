package coarsen

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/keyed"
)

const (
	balanceRounds = 4
	improveRounds = 12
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
	// heavy is the amount above which a node may not break this account's
	// bounds for the sake of another's.
	heavy int32
}

// allows reports whether a move takes no part out of, or further from, its bounds.
func (a *account) allows(node, from, to int32) bool {
	amount := int64(a.amounts[node])
	return amount == 0 || a.totals[to]+amount <= a.most && a.totals[from]-amount >= a.least
}

// refiner moves single nodes of a symmetric graph between parts.
type refiner struct {
	graph    *Graph
	parts    []int32
	accounts []account
	votes    *tally
	moved    []bool // by balance
}

func newRefiner(g *Graph, parts []int32, k int, loads []Load) *refiner {
	r := &refiner{graph: g, parts: parts, votes: newTally(k), moved: make([]bool, len(parts))}
	for _, load := range loads {
		mean := float64(load.Total()) / float64(k)
		totals := make([]int64, k)
		for node, part := range parts {
			totals[part] += int64(load.Amounts[node])
		}
		r.accounts = append(r.accounts, account{
			amounts: load.Amounts,
			totals:  totals,
			heavy:   int32(load.Total() / int64(len(parts))),
			least:   int64(min(math.Floor(mean), math.Ceil(mean*(1-load.Tolerance)))),
			most:    int64(max(math.Ceil(mean), math.Floor(mean*(1+load.Tolerance)))),
		})
	}
	return r
}

// Refine moves nodes among k parts to even out the loads and then to cut fewer
// edges. The first load must count nodes: it is always
// brought within its tolerance, so no part stays empty. The others are evened
// out as far as the first allows.
func Refine(g *Graph, parts []int32, k int, loads []Load) {
	r := newRefiner(g, parts, k, loads)
	r.balanceAll()
	margins := make([]int32, len(parts))
	for round := range improveRounds {
		// The last two rounds are cold.
		r.improve(margins, keyed.Key(round), float64(max(0, improveRounds-2-round))/improveRounds)
	}
}

// improve moves each node to the part that it is tied to most. Greedy moves
// alone stall at once, so a node also takes ties, and with some chance a move
// that loses up to heat times the weight that holds it.
//
// A node's margin is how much its ties must shift before it could move, at this
// heat or less. Most nodes lie deep in their part, and are looked at only once.
func (r *refiner) improve(margins []int32, key keyed.Key, heat float64) {
	for node := range int32(len(r.parts)) {
		if margins[node] > 0 {
			continue
		}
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
		margins[node] = int32(math.Ceil(held*(1-heat))) - most
		chance := float64(key.Of(node)) / (1 << 32)
		if best == own || float64(most) < held*(1-heat*chance) || !r.allAllow(node, best) {
			continue
		}
		r.move(node, best)
		for i, neighbour := range r.graph.neighboursOf(node) {
			margins[neighbour] -= 2 * r.graph.weight(r.graph.Offsets[node]+int32(i))
		}
	}
}

func (r *refiner) allAllow(node, to int32) bool {
	for i := range r.accounts {
		if !r.accounts[i].allows(node, r.parts[node], to) {
			return false
		}
	}
	return true
}

func (r *refiner) upsets(node, to int32) bool {
	return slices.ContainsFunc(r.accounts, func(a account) bool {
		return a.amounts[node] > a.heavy && !a.allows(node, r.parts[node], to)
	})
}

func (r *refiner) move(node, to int32) {
	for i := range r.accounts {
		a := &r.accounts[i]
		a.totals[r.parts[node]] -= int64(a.amounts[node])
		a.totals[to] += int64(a.amounts[node])
	}
	r.parts[node] = to
}

// balanceAll evens out every account, and the first one at any cost to the others.
func (r *refiner) balanceAll() {
	// Evening out one load upsets the others, but by less each time if no move is undone.
	for range balanceRounds {
		for index := range slices.Backward(r.accounts) {
			r.balance(&r.accounts[index])
		}
	}
	clear(r.moved)
	for index := range r.accounts {
		r.accounts[index].heavy = math.MaxInt32
	}
	r.balance(&r.accounts[0])
}

// balance brings the parts within the bounds of one account. The moves that cut
// the fewest edges for the amount that they shift go first.
func (r *refiner) balance(a *account) {
	edgesPerAmount := float64(len(r.graph.Neighbours)) / float64(int64(len(a.totals))*a.most)
	for _, price := range []float64{0, 1.0 / 16, 1.0 / 8, 1.0 / 4, 1.0 / 2, 1, math.Inf(1), math.Inf(1)} {
		if slices.Min(a.totals) >= a.least && slices.Max(a.totals) <= a.most {
			return
		}
		lightest := lightestPart(a.totals)
		for node := range int32(len(r.parts)) {
			if r.moved[node] || a.amounts[node] == 0 || a.totals[r.parts[node]] <= a.most && a.totals[lightest] >= a.least {
				continue
			}
			to, loss := r.relief(a, node, lightest)
			if to != r.parts[node] && (math.IsInf(price, 1) || float64(loss) <= price*edgesPerAmount*float64(a.amounts[node])) {
				r.move(node, to)
				r.moved[node], lightest = true, lightestPart(a.totals)
			}
		}
	}
}

// relief returns the best move of a node that helps to balance a, among its
// neighbours' parts and the lightest, and the weight that the move cuts. With
// no such move it returns the node's own part.
func (r *refiner) relief(a *account, node, lightest int32) (to, loss int32) {
	r.votes.add(r.graph, node, r.parts)
	defer r.votes.reset()
	own := r.parts[node]
	to, most := own, int32(-1)
	for _, part := range append(r.votes.labels(), lightest) {
		helps := a.totals[own] > a.most || a.totals[part] < a.least
		if weight := r.votes.weights[part]; weight > most && helps && a.allows(node, own, part) && !r.upsets(node, part) {
			to, most = part, weight
		}
	}
	return to, r.votes.weights[own] - most
}

func lightestPart(totals []int64) int32 { return int32(slices.Index(totals, slices.Min(totals))) }
