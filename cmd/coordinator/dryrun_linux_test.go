package main

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestADryRunWritesNoPartsToATmpfs(t *testing.T) {
	inMemory, err := os.MkdirTemp("/dev/shm", "kerf-test-") //nolint:usetesting // it must be a tmpfs
	if err != nil {
		t.Skipf("no tmpfs: %v", err)
	}
	defer os.RemoveAll(inMemory)
	long := time.Unix(1e9, 0)
	require.NoError(t, os.Chtimes(inMemory, long, long))
	p := command(t, "--dry-run --k 3")
	p.Env = append(os.Environ(), "TMPDIR="+inMemory)
	p.ends(fault.Done)
	info, err := os.Stat(inMemory)
	require.NoError(t, err)
	require.True(t, info.ModTime().Equal(long), "something was made there")
}
