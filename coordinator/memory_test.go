package coordinator

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/config"
)

func TestWorkersThatShareACardMustFitItTogether(t *testing.T) {
	seat := func(name, machine string, card int) Seat {
		return Seat{Name: name, Machine: machine, GPU: &GPU{Index: card, Name: "small", Bytes: 3 << 30}, Host: capacity.Estimate{Device: 2 << 30}}
	}
	apart := []Seat{seat("first", "", 0), seat("other card", "", 1), seat("other host", "far", 0)}
	names, bytes := onCardOf(apart[0], apart)
	require.Equal(t, []string{"first"}, names)
	require.EqualValues(t, 2<<30, bytes)
	require.Contains(t, new(run).excess(&config.Config{}, append(apart, seat("second", "", 0))), "first and second would need about 4")
}
