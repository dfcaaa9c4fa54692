package coordinator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/units"
	"github.com/kerf-gnn/kerf/partition"
)

// waysToFit returns changes of flags under which the estimate fits: of each
// kind the mildest, and both a finer cut and a smaller model only if nothing else does.
func (r *run) waysToFit(seats []Seat) (ways []string) {
	try := func(changes []config.Values) {
		for _, change := range changes {
			if way := r.wayToFit(change, seats); way != "" {
				ways = append(ways, way)
				return
			}
		}
	}
	c := r.config
	var spread, isolated, sampled, narrower []config.Values
	const mostWorkers, usualFanout, leastBatch, leastHidden = 64, "10", 32, 8
	for k := 2 * len(seats); k <= mostWorkers && c.RemoteWorkers == 0 && seats[0].GPU == nil; k *= 2 {
		spread = append(spread, config.Values{"k": strconv.Itoa(max(k, c.K)), "workers": strconv.Itoa(k)})
	}
	for k := max(c.K, 2); k <= partition.MaxParts; k *= 2 {
		isolated = append(isolated, config.Values{"mode": config.Isolated, "k": strconv.Itoa(k)})
	}
	fanout := strings.Join(slices.Repeat([]string{usualFanout}, c.Layers), ",")
	for batch := c.Batch(); batch >= leastBatch && seats[0].GPU == nil; batch /= 2 {
		sampled = append(sampled, config.Values{"fanout": fanout, "batch-size": strconv.Itoa(batch)})
	}
	for hidden := c.TeacherSpec(r.parts.Graph).Hidden / 2; hidden >= leastHidden; hidden /= 2 {
		narrower = append(narrower, config.Values{"hidden": strconv.Itoa(hidden)})
	}
	for _, changes := range [][]config.Values{spread, sampled, narrower, isolated} {
		try(changes)
	}
	for _, cut := range spread {
		if len(ways) == 0 && len(narrower) > 0 {
			var both []config.Values
			for _, model := range narrower {
				both = append(both, config.Values{"k": cut["k"], "workers": cut["workers"], "hidden": model["hidden"]})
			}
			try(both)
		}
	}
	return ways
}

// wayToFit describes a change if it is allowed and fits; otherwise it returns "".
func (r *run) wayToFit(change config.Values, seats []Seat) string {
	c, err := r.given.With(change).Resolve(r.parts.Graph)
	if err != nil || CheckModels(c, r.parts.Graph, r.parts.Classes) != nil {
		return ""
	}
	if change["k"] == "" {
		c.K = r.config.K
	}
	recut := c.K != r.config.K
	if c.K > r.parts.Graph.Nodes || recut && c.Partitions != "" || r.source != nil && r.source.checkSettings(c) != nil {
		return ""
	}
	if change["workers"] != "" {
		seats = slices.Repeat(seats[:1], c.Workers)
	}
	seats = r.estimate(c, seats)
	if r.excess(c, seats) != "" {
		return ""
	}
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(change)) {
		flags = append(flags, "--"+name, change[name])
	}
	var largest int64
	for _, seat := range seats {
		largest = max(largest, seat.Host.Peak(), seat.Host.Device)
	}
	way := fmt.Sprintf("%s (about %s a worker", strings.Join(flags, " "), units.Bytes(largest))
	if change["mode"] != "" {
		way += "; it costs accuracy"
	}
	return way + ")"
}
