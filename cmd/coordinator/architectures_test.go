package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func TestGINAndGCNIITrainSampleResumePredictAndExport(t *testing.T) {
	for _, model := range []string{"--gnn gin --norm batch", "--gnn gcnii --gcnii-alpha 0.3 --fanout 4,4,4 --batch-size 2000"} {
		settings := []any{model, "--k 4 --workers 2 --hidden 20 --epochs 12 --student-epochs 6 --patience 0"}
		run, p := disturb(t, runfolder.Teacher, settings, "--checkpoint-seconds 0")
		p.stop(os.Kill, -1)
		command(t, "resume", run).ends(fault.Done)
		run.sameRun(train(t, settings))
		losses := run.losses(runfolder.Teacher)
		require.Less(t, losses[len(losses)-1], losses[0])

		run.repeatedBy(predicted(t, predict.Source{Model: run.Model(runfolder.Student)}), -1)
		for _, format := range []string{"onnx", "int8"} { // each checks what it writes
			command(t, "export", run, "--format", format, "--out", run.path("model."+format)).ends(fault.Done)
		}
	}
}
