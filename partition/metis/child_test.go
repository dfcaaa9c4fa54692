package metis

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/partition"
)

// parentVariable makes the test below play the parent that is killed.
const parentVariable = "KERF_TEST_AS_PARENT"

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

// childOf returns the process that runs METIS for parent, or 0.
func childOf(parent int) int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		child, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		if environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", child)); strings.Contains(string(environment), childVariable) {
			return child
		}
	}
	return 0
}

func TestTheChildDiesWithItsParent(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		split(t, smallWorld(t, 100_000, 500_000), partition.Options{K: 1000}) // seconds of work
		return
	}
	// The orphan becomes this process's child, which can then see how it ended.
	require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	parent := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run", t.Name())
	parent.Env = append(os.Environ(), parentVariable+"=1")
	require.NoError(t, parent.Start())
	var child int
	require.Eventually(t, func() bool {
		child = childOf(parent.Process.Pid)
		return child != 0
	}, time.Minute, 5*time.Millisecond)

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	var status unix.WaitStatus
	_, err := unix.Wait4(child, &status, 0, nil)
	require.NoError(t, err)
	require.Equal(t, unix.SIGKILL, status.Signal())
}

func TestTheChildsMemoryIsKnownWhileItRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	graph, ended := smallWorld(t, 100_000, 500_000), make(chan error)
	go func() {
		_, err := Split(ctx, graph, partition.Options{K: 1000})
		ended <- err
	}()
	require.Eventually(t, func() bool { return Resident() > 0 }, time.Minute, 5*time.Millisecond)
	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	require.Zero(t, Resident())
}
