package graph

// Split says what a node's label is used for.
type Split uint8

// The splits. A node in none of them is predicted but never scored.
const (
	NoSplit Split = iota
	Train
	Validation
	Test
)

// String returns the split's name in tables: train, val, test or nothing.
func (s Split) String() string { return [...]string{"", "train", "val", "test"}[s] }

// Stage says from which point of a run a node and its edges may be seen.
type Stage uint8

// The stages, in the order in which a run reaches them.
const (
	Training Stage = iota
	Validating
	Predicting
)

// Unlabelled is the label of a node without a class.
const Unlabelled = -1
