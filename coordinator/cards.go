package coordinator

import (
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/config"
)

const (
	// A trial that takes less of a card spends much of a step on the host, while the card could serve another.
	smallTrialBytes = 256 << 20
	mostPerCard     = 4
	// perSharerBytes covers the driver's memory for a worker, and the race's wider models.
	perSharerBytes = 2 << 30
)

// choosesCardWorkers reports whether the number of workers on this host's cards is left to the plan.
func (r *run) choosesCardWorkers() bool {
	return len(r.placement.GPUs) > 0 && r.config.Mode == config.Exact && r.choosesWorkers()
}

// keepToOneCard leaves the others idle if one holds all edges of a sampled graph. Only a worker without peers draws
// its batches on the card, which gains more than further cards would. It reports whether the placement has changed.
func (r *run) keepToOneCard() (changed bool, _ error) {
	if !r.choosesCardWorkers() || len(r.placement.GPUs) == 1 || r.config.Fanout == nil {
		return false, nil
	}
	usual := r.placement
	r.placement = usual.With(1)
	seats := r.estimate(r.config, r.expectedSeats())
	seat := seats[0]
	if seat.Host.Memory.EdgesOnHost || seat.Host.Device > seat.GPU.Bytes || seat.tooLarge(r.config) || seat.overdrawn() {
		r.placement = usual
		return false, nil
	}
	r.sayf("one GPU holds the graph and draws its batches; --workers %d uses all", len(usual.GPUs))
	return true, r.resolve(r.parts.Graph, r.parts.Classes, r.config.K)
}

// shareCards gives each card several workers for a race of small trials, unless their number was asked for.
// Those beyond the first have no part, and rest after the race. It reports whether the placement has changed.
func (r *run) shareCards() bool {
	cards := r.placement.GPUs
	if !r.choosesCardWorkers() || len(cards) != len(r.parts.Parts) {
		return false
	}
	each := min(mostPerCard, len(r.race.Trials)/len(cards), slices.Min(r.placement.Threads))
	for _, card := range cards {
		each = min(each, int(card.Bytes/perSharerBytes))
	}
	if each < 2 {
		return false
	}
	usual, whole := r.placement, *r.config
	r.placement, whole.K = usual.With(each*len(cards)), 1
	seats := r.estimate(&whole, r.expectedSeats())
	if seats[0].Host.Device > smallTrialBytes || r.excess(&whole, seats) != "" {
		r.placement = usual
		return false
	}
	r.sayf("the trials are small, so %d share each GPU", each)
	return true
}
