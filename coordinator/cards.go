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

// shareCards gives each card several workers for a race of small trials, unless their number was asked for.
// Those beyond the first have no part, and rest after the race. It reports whether the placement has changed.
func (r *run) shareCards() bool {
	asked, err := r.given.Config()
	cards := r.placement.GPUs
	if err != nil || asked.Workers != config.AutoWorkers || r.invitesHosts() || r.config.Mode != config.Exact ||
		len(cards) == 0 || len(cards) != len(r.parts.Parts) {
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
