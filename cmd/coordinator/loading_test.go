package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/partition"
)

// cutLargeTables returns a command that cuts tables whose features take more than a third of 64 MiB.
func cutLargeTables(t *testing.T) []any {
	const nodes, edges = 50_000, 150_000
	random := rand.New(rand.NewPCG(1, 2))
	nodeRows, edgeRows := []byte("id,label\n"), []byte("source,target\n")
	for node := range nodes {
		nodeRows = fmt.Appendf(nodeRows, "%d,c%d\n", node, node%3)
	}
	for range edges {
		edgeRows = fmt.Appendf(edgeRows, "%d,%d\n", random.IntN(nodes), random.IntN(nodes))
	}
	nodeFile, edgeFile := filepath.Join(t.TempDir(), "nodes.csv"), filepath.Join(t.TempDir(), "edges.csv")
	require.NoError(t, os.WriteFile(nodeFile, nodeRows, 0o666))
	require.NoError(t, os.WriteFile(edgeFile, edgeRows, 0o666))
	return []any{"partition", "--nodes", nodeFile, "--edges", edgeFile, "--graph-features", "none", "--k", 2}
}

func TestCuttingWithinABudget(t *testing.T) {
	t.Parallel()
	cut, scratchFolder := cutLargeTables(t), t.TempDir()
	within := func(t *testing.T, out string) *process {
		p := command(t, cut, "--memory-budget", "64MiB", "--out", out)
		p.Env = append(os.Environ(), "TMPDIR="+scratchFolder)
		return p
	}

	t.Run("gives the same parts", func(t *testing.T) {
		free, bounded := t.TempDir(), t.TempDir()
		require.NotContains(t, command(t, cut, "--out", free).ends(fault.Done).stderr.String(), "scratch")
		within(t, bounded).ends(fault.Done).says("lay in scratch files")
		want, err := partition.Open(free)
		require.NoError(t, err)
		got, err := partition.Open(bounded)
		require.NoError(t, err)
		require.Equal(t, want.Parts, got.Parts)
	})

	t.Run("leaves no file when killed", func(t *testing.T) {
		p := within(t, t.TempDir()).start()
		eventually(t, "a mapped scratch file", func() bool {
			mapped, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.Process.Pid))
			return strings.Contains(string(mapped), "kerf-scratch-")
		})
		require.NoError(t, p.Process.Kill())
		p.ends(-1)
		left, err := os.ReadDir(scratchFolder)
		require.NoError(t, err)
		require.Empty(t, left)
	})

	t.Run("names a disk without room", func(t *testing.T) {
		shell, err := exec.LookPath("sh")
		require.NoError(t, err)
		p := within(t, t.TempDir())
		p.Path, p.Args = shell, append([]string{"sh", "-c", `ulimit -f 2048 && exec "$@"`, "sh"}, p.Args...)
		p.ends(fault.Failed).says("no room for a scratch file", "TMPDIR")
	})
}
