package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

func TestAWorkerOnAGPUHasLongerToStart(t *testing.T) {
	options := Options{Silence: 4 * time.Second, JoinTimeout: time.Minute}
	require.Equal(t, 12*time.Second, options.startTimeout())
	options.GPUs = make([]protocol.GPU, 1)
	require.Equal(t, time.Minute, options.startTimeout())
}
