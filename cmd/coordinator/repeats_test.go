package main

import (
	"io"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// parse reads a command line, and runs nothing.
func parse(line string) error {
	root := &cobra.Command{Use: "coordinator"}
	root.AddCommand(trainCommand(), partitionCommand(), resumeCommand(), sweepCommand(), reportCommand(), exportCommand())
	root.SetArgs(flatten([]any{line, "--help"}))
	root.SetOut(io.Discard)
	return cli.Prepare(root).Execute()
}

func TestAFlagWithTwoValuesIsRefused(t *testing.T) {
	for line, flag := range map[string]string{
		"train --epochs 2 --k 3 --epochs 3":           "--epochs",
		"train --epochs 200 --epochs 3":               "--epochs", // the first is the default
		"train --weight_decay 0 --weight-decay 1":     "--weight-decay",
		"train --directed --directed=false":           "--directed",
		"train --fanout 5 --fanout 5,3":               "--fanout",
		"train --config a.yaml --config b.yaml":       "--config",
		"partition --label-column a --label-column b": "--label-column",
		"resume RUN --nats u:pass@a --nats u:pass@b":  "--nats",
		"sweep --seeds 1 --seeds 2":                   "--seeds",
		"report RUN --out a --out b":                  "--out",
		"export RUN --format gml --format onnx":       "--format",
	} {
		err := parse(line)
		require.EqualError(t, err, flag+" is given twice, with two values; keep one")
		require.True(t, fault.IsInput(err))
	}
}

func TestAListOrOneValueMayBeRepeated(t *testing.T) {
	for _, line := range []string{
		"train --gnn GSAGE --gnn sage --lr 0.1 --lr 1e-1 --directed --directed",
		"train --ignore-columns a --ignore-columns b",
		"sweep --k 1,2 --k 4",
	} {
		require.NoError(t, parse(line))
	}
}
