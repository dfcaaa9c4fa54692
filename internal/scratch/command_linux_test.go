package scratch

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestABudgetIsAtMostTheMachines(t *testing.T) {
	for given, want := range map[int64]int64{0: machineMemory(), 1 << 60: machineMemory(), 1 << 28: 1 << 28} {
		end, err := Within(given)
		require.NoError(t, err)
		require.Equal(t, want, Budget())
		require.NoError(t, Require("this", want))
		require.True(t, fault.IsInput(Require("this", want+1)))
		require.False(t, HasRoom(want))
		end()
	}
}

func TestWorkUnderAPlanReturnsItsLackOfRoom(t *testing.T) {
	err := Plan{Least: 1}.Do(func() error {
		followed.Load().fail(fault.Inputf("no room"))
		return nil
	})
	require.EqualError(t, err, "no room")
	require.Zero(t, Followed())
	require.PanicsWithValue(t, "a bug", func() { _ = Plan{Least: 1}.Do(func() error { panic("a bug") }) })
}

func TestAChildCountsTowardsTheBudget(t *testing.T) {
	const budget = 1 << 40
	defer Limit(budget)()
	defer mostWithChild.Store(0)
	CountChild(budget / 2)
	require.NotContains(t, Report(), "warning")
	CountChild(budget)
	require.Contains(t, Report(), "warning")
}
