package runfolder

import (
	"io"
	"path/filepath"

	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// Recommend holds what a task that ranks adds to a summary.
type Recommend struct {
	Sources    int    `json:"sources"`
	Targets    int    `json:"targets"`
	Split      string `json:"split"` // how the test pairs were chosen
	TrainPairs int    `json:"train_pairs"`
	ValPairs   int    `json:"val_pairs"`
	TestPairs  int    `json:"test_pairs"`
	// Rank is that of the spectral projection, beside which a score has so much of the other two terms.
	Rank       int     `json:"rank"`
	Learned    float32 `json:"learned_weight"`
	Popularity float32 `json:"popularity_weight"`
	// Coverage is the share of the targets that are recommended to some source.
	Coverage float64 `json:"coverage"`
	// The test pairs, by how many known pairs their target has, and their source.
	ByTarget []PairGroup `json:"by_target"`
	BySource []PairGroup `json:"by_source"`
}

// PairGroup counts the test pairs with Least to Most known ones, and how many of them are in each ranker's lists.
type PairGroup struct {
	Least      int `json:"least"`
	Most       int `json:"most"`
	Pairs      int `json:"pairs"`
	Teacher    int `json:"teacher"`
	Spectral   int `json:"spectral"`
	Popularity int `json:"popularity"`
}

// EveryEdge returns the folder of the parts from which a run that holds out edges writes its answers.
func (f Folder) EveryEdge() string { return filepath.Join(f.Partitions(), "every-edge") }

func (f Folder) recommendations() string { return f.join("recommendations.csv") }

// WriteRecommendations writes recommendations.csv. With kinds, the ids are KIND:ID.
func (f Folder) WriteRecommendations(kinds bool, fill func(*spreadsheet.Ranking)) error {
	return WriteFile(f.recommendations(), func(w io.Writer) error {
		table := spreadsheet.NewRanking(w, kinds)
		fill(table)
		return table.Flush()
	})
}
