package process

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

type fullGPU struct{ GPU }

func (fullGPU) Check() error { return errors.New("out of device memory") }

type idleEngine struct{ Engine }

func (idleEngine) Step(context.Context, protocol.Step) (protocol.Gradient, error) {
	return protocol.Gradient{}, nil
}

func TestAFailureOfTheGPUIsItsHosts(t *testing.T) {
	_, err := checked{Engine: idleEngine{}, backend: fullGPU{}}.Step(t.Context(), protocol.Step{})
	require.Equal(t, &protocol.Failure{Cause: "out of device memory", Host: true}, protocol.NewFailure(err))
}
