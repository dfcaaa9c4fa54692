package runfolder

// Cause is what limited the speed of training.
type Cause string

// The causes.
const (
	ByCompute Cause = "compute"
	ByNetwork Cause = "network"
	ByOneHost Cause = "host"
)

// Bottleneck names what limited training.
type Bottleneck struct {
	Cause Cause `json:"cause"`
	// Sentence gives the evidence, and what would help. It is also among the notes.
	Sentence string `json:"sentence"`
}

// Route is the way that rows took between hosts.
type Route string

// The routes.
const (
	Direct         Route = "direct"
	ViaCoordinator Route = "coordinator"
	Mixed          Route = "mixed"
	ViaOutside     Route = "outside"
)

// Network counts what workers sent to those of other hosts: rows, and shards of weights and gradients.
type Network struct {
	Route       Route `json:"route"`
	DirectBytes int64 `json:"direct_bytes"`
	// RelayedBytes were passed on by the coordinator's server or an outside one.
	RelayedBytes int64 `json:"relayed_bytes"`
}
