package dataset

// Scaling is a feature normalisation, fitted once and stored with the model.
type Scaling struct {
	// Rows divides each row by the sum of its absolute values.
	Rows bool `json:"rows,omitempty"`
	// Mean is subtracted from each column, then Scale multiplies it. Either
	// may be nil. Sparse features get no Mean, which would fill them.
	Mean  []float32 `json:"mean,omitempty"`
	Scale []float32 `json:"scale,omitempty"`
}
