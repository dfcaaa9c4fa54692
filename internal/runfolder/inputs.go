package runfolder

import "os"

// Input is a column that the models read, or something that Kerf made for them, which has no Kind.
type Input struct {
	Name string `json:"name"`
	Kind string `json:"kind,omitempty"`
}

// Importance is by how much a column or a relation moves the last model's answers, on average.
type Importance struct {
	Kind   string  `json:"kind"`
	Name   string  `json:"name"`
	Effect float32 `json:"effect"`
}

// OpenAnswers opens the run's table of answers: its recommendations, or else its predictions.
func (f Folder) OpenAnswers() (*os.File, error) {
	if exists(f.recommendations()) {
		return os.Open(f.recommendations())
	}
	return os.Open(f.predictions())
}
