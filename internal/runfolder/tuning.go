package runfolder

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Trial is one entrant of the race for the teacher's settings. It has no test score: nothing is chosen by one.
type Trial struct {
	Number     int               `json:"trial"`    // from 1, which is the recipe's own model
	Settings   map[string]string `json:"settings"` // by flag
	Parameters int               `json:"parameters"`
	Epochs     int               `json:"epochs"` // that it was given
	BestEpoch  int               `json:"best_epoch"`
	ValMetric  float64           `json:"val_metric"`
	ValLoss    float64           `json:"val_loss"`
	Diverged   bool              `json:"diverged,omitempty"`
	Chosen     bool              `json:"chosen"`
}

// Describe names the trial's model.
func (t Trial) Describe() string {
	text := fmt.Sprintf("%s %s×%s", t.Settings["gnn"], t.Settings["layers"], t.Settings["hidden"])
	if t.Settings["norm"] != "none" {
		text += ", " + t.Settings["norm"] + " norm"
	}
	for _, flag := range []string{"skip", "residual", "head", "label-input", "mask-graph-features"} {
		if t.Settings[flag] == "true" {
			text += ", " + flag
		}
	}
	return text
}

// WriteTuning writes tuning.csv, with a column for each setting in which the trials differ.
func (f Folder) WriteTuning(trials []Trial) error {
	flags := slices.DeleteFunc(slices.Sorted(maps.Keys(trials[0].Settings)), func(flag string) bool {
		return !slices.ContainsFunc(trials, func(t Trial) bool { return t.Settings[flag] != trials[0].Settings[flag] })
	})
	records := [][]string{slices.Concat([]string{"trial"}, flags, []string{"parameters", "epochs_run", "best_epoch", "val_metric", "val_loss", "chosen"})}
	for _, t := range trials {
		record := cells(t.Number)
		for _, flag := range flags {
			record = append(record, t.Settings[flag])
		}
		records = append(records, append(record, cells(t.Parameters, t.Epochs, t.BestEpoch, t.ValMetric, t.ValLoss, t.Chosen)...))
	}
	return WriteFile(f.join("tuning.csv"), func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records) })
}
