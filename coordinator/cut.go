package coordinator

import (
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

const cutAgain = "cut the graph again as before (--fanout changes the cut)"

// cuts returns, for each job, the fingerprint of the cut that its model depends on: its own part in isolated
// mode, every part in local mode, and nothing in exact mode.
func (r *run) cuts() []string {
	switch r.config.Mode {
	case config.Isolated:
		return r.nodes.PartFingerprints(len(r.parts.Parts))
	case config.Local:
		return []string{r.nodes.Fingerprint()}
	}
	return []string{""}
}

// recordCuts refuses parts that hold other nodes than the checkpoint's models or --teacher were trained on.
func (r *run) recordCuts(learnt *checkpoint.Checkpoint) error {
	cuts := r.cuts()
	if learnt.Cuts != nil && !slices.Equal(learnt.Cuts, cuts) {
		return fault.Inputf("%s no longer holds the cut that %s was trained on; %s, or start a new run",
			r.parts.Dir, r.folder, cutAgain)
	}
	learnt.Cuts = cuts
	if r.source == nil || r.config.Mode == config.Exact {
		return nil
	}
	// The count tells most cuts apart for a teacher that has none on record.
	same := r.source.summary.Partition.DroppedEdges == r.parts.CutEdges
	for index, cut := range cuts {
		teacher, err := models.Load(r.modelPath(r.source.folder, runfolder.Teacher, index))
		if err != nil {
			return err
		}
		same = same && teacher.FitsCut(cut)
	}
	if !same {
		return fault.Inputf("--teacher %s was trained on another cut of the graph, whose parts held other nodes; "+
			"%s, or train a new teacher", r.source.folder, cutAgain)
	}
	return nil
}
