package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestBadFlagsAreRefusedBeforeConnecting(t *testing.T) {
	t.Setenv("KERF_TOKEN", "")
	const join = "--join nats://127.0.0.1:1 "
	for line, want := range map[string]string{
		"":                        "--join is missing",
		"nats://127.0.0.1:1":      "goes after --join",
		join:                      "KERF_TOKEN is not set",
		join + "--cores 1023":     "the allowed cores are",
		join + "--workers -1":     "--workers -1",
		join + "--linger 0s":      "at least 1s",
		join + "--cache_dir=":     "--cache-dir must name",
		join + "--cache-size big": "give a size",
		join + "--listen 4223":    "such as :4223",
		join + "--advertise ::":   "by which other hosts reach",
		join + "--no-such-option": "unknown flag",

		join + "--memory-budget 20MiB": "is too small for 1 worker; give at least",
	} {
		root := cli.Prepare(command())
		root.SetArgs(append([]string{}, strings.Fields(line)...))
		err := root.ExecuteContext(t.Context())
		require.ErrorContains(t, err, want)
		require.Equal(t, fault.BadInput, fault.ExitStatus(err), line)
	}
}

func TestAFolderThatCannotBeWrittenIsRefusedBeforeJoining(t *testing.T) {
	t.Setenv("KERF_TOKEN", "secret")
	for flag, other := range map[string]string{"--cache-dir": "--log-dir", "--log-dir": "--cache-dir"} {
		root := cli.Prepare(command())
		root.SetArgs([]string{"--join", "nats://127.0.0.1:1", "--wait", "1ms", other, t.TempDir(), flag, "main.go/below"})
		err := root.ExecuteContext(t.Context())
		require.ErrorContains(t, err, flag+" main.go/below")
		require.Equal(t, fault.BadInput, fault.ExitStatus(err))
	}
}
