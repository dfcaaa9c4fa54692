package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	serveIfBroker()
	os.Exit(m.Run())
}

// TestRounds deals every blow once, on the generated demo graph.
func TestRounds(t *testing.T) {
	s := setup{bin: t.TempDir(), dir: t.TempDir(), epochs: 100}
	output, err := exec.Command("go", "build", "-o", s.bin, "../../cmd/coordinator", "../../cmd/worker").CombinedOutput()
	require.NoError(t, err, "%s", output)

	for seed, p := range []plan{
		{recipe: "exact", layout: embedded, blows: []blow{{action: killWorker, epochs: 10}, {action: interrupt, epochs: 50}, {action: killCoordinator, epochs: 130}}},
		{recipe: "exact", layout: outside, blows: []blow{{action: restartServer, epochs: 4}, {action: freezeWorker, epochs: 120}}},
		{recipe: "isolated", layout: remote, blows: []blow{{action: killWorker, epochs: 40, victim: 1}, {action: restartServer, epochs: 500}}},
		{recipe: "sage", layout: hosts, blows: []blow{{action: cutBothWays, epochs: 10}, {action: moveHost, epochs: 60}}},
	} {
		p.seed = uint64(seed)
		verdict, err := s.play(t.Context(), p)
		require.NoError(t, err, "%v", p)
		require.NotContains(t, verdict, "too late")
		if p.layout == hosts {
			require.Contains(t, verdict, "route mixed")
		}
		t.Logf("%v: %s", p, verdict)
	}
}
