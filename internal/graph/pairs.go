package graph

// Pairs are the rows of a table of edges before repeats are merged, with what the table says of their split.
type Pairs struct {
	Sources, Targets []int32
	Weights          []float32 // nil when every pair weighs 1
	Splits           []Split   // nil without a column for them
	Times            []float64 // likewise
}
