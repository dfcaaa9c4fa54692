package coordinator

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func TestAWorkerIsSlowestOnlyIfAnotherWaited(t *testing.T) {
	busy := runfolder.Worker{Name: "busy", ComputeSeconds: 9, WaitSeconds: 1}
	require.Equal(t, new(0), slowest([]runfolder.Worker{busy, {Name: "quick", ComputeSeconds: 2, WaitSeconds: 8}}))
	require.Nil(t, slowest([]runfolder.Worker{busy, {Name: "retired"}}))
}
