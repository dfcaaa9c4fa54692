package config

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestWorkersThatCannotJoinAreRefused(t *testing.T) {
	for want, values := range map[string]Values{
		"nobody to train":  {"workers": "0"},
		"need a way in":    {"remote-workers": "1"},
		"give one of them": {"listen": "127.0.0.1:0", "nats": "nats://127.0.0.1:1"},
	} {
		_, err := values.Config()
		require.ErrorContains(t, err, want)
		require.True(t, fault.IsInput(err))
	}
}
