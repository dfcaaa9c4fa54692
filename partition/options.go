package partition

import "github.com/kerf-gnn/kerf/internal/fault"

// MaxParts is the largest k.
const MaxParts = 4096

// Options shape a partition. With the graph, they decide it entirely.
type Options struct {
	K int `json:"k"`
	// BalanceTraining evens out the training nodes as well as nodes and edges.
	BalanceTraining bool `json:"balance_training,omitempty"`
	// LeastHalo accepts more cut edges, and a slower cut, for fewer rows between the parts. That pays between hosts.
	LeastHalo bool `json:"least_halo,omitempty"`
}

// Validate refuses a k that a graph of so many nodes cannot be cut into.
func (o Options) Validate(nodes int) error {
	if most := min(nodes, MaxParts); o.K < 1 || o.K > most {
		return fault.Inputf("k=%d: a graph of n=%d nodes can be cut into 1 to %d parts; change --k", o.K, nodes, most)
	}
	return nil
}
