package models

// Spec is a model's architecture: everything that shapes its weights.
type Spec struct {
	Architecture string `json:"architecture"` // gcn, sage, gat or mlp
	Features     int    `json:"features"`
	Classes      int    `json:"classes"`
	Layers       int    `json:"layers"`
	Hidden       int    `json:"hidden"`               // all heads together
	Heads        int    `json:"heads,omitempty"`      // gat only
	Aggregator   string `json:"aggregator,omitempty"` // sage only: mean or pool
	Norm         string `json:"norm"`                 // none, batch or layer
	// Residual adds a hidden layer's input to its output, before the norm,
	// wherever the two are equally wide.
	Residual bool `json:"residual,omitempty"`
}

// Dropout holds the probabilities of dropping a value in training.
type Dropout struct {
	Input, Hidden, Attention float64
}
