package graph

// SplitPeriod is when one split's examples lie. From and To are First and Last as the user reads them.
type SplitPeriod struct {
	Split string  `json:"split"`
	From  string  `json:"from"`
	To    string  `json:"to"`
	First float64 `json:"first"`
	Last  float64 `json:"last"`
}

// SplitNamed undoes Split.String.
func SplitNamed(name string) Split {
	for _, split := range []Split{Train, Validation, Test} {
		if split.String() == name {
			return split
		}
	}
	return NoSplit
}
