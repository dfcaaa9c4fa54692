package job

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

func TestStretchesOfASumAreJoinedByRank(t *testing.T) {
	gather := func(gradients ...protocol.Gradient) ([][]float32, error) {
		j := &Job{Plan: Plan{Trainable: 3}}
		for _, gradient := range gradients {
			j.replies = append(j.replies, &protocol.Reply{Gradient: &gradient})
		}
		return j.gradients()
	}
	stretch := func(values ...float32) protocol.Gradient { return protocol.Gradient{Values: values, Summed: true} }

	terms, err := gather(stretch(1), stretch(), stretch(2, 3))
	require.NoError(t, err)
	require.Equal(t, [][]float32{{1, 2, 3}}, terms)

	_, err = gather(stretch(1), stretch(2))
	require.Error(t, err)
	_, err = gather(stretch(1, 2, 3), protocol.Gradient{Values: []float32{4, 5, 6}})
	require.Error(t, err)
}
