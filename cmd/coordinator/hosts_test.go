package main

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestTheJoinLineHasTheAdvertisedAddress(t *testing.T) {
	const waiting = "--remote-workers 1 --workers 0 --k 1 --join-seconds 0.1 --listen 127.0.0.1:0"
	command(t, waiting, "--advertise gateway:31000").ends(fault.Failed).says("--join tls://gateway:31000\n")
	command(t, waiting).ends(fault.Failed).says("if other hosts cannot reach nats://127.0.0.1:", "--advertise")
	command(t, "--advertise gateway").ends(fault.BadInput).says("add --listen")
}

func TestARunOnAServerThatAdmitsAnyoneSaysSo(t *testing.T) {
	options := &server.Options{NoSigs: true}
	require.NoError(t, options.ProcessConfigString(`listen: "127.0.0.1:-1", accounts {$SYS {users [{user: admin, password: p}]}}`))
	outside, err := server.NewServer(options)
	require.NoError(t, err)
	outside.Start()
	t.Cleanup(outside.Shutdown)
	run := train(t, "--k 1 --epochs 1 --student none --nats", outside.ClientURL())
	require.Contains(t, fmt.Sprint(run.summary().Warnings), "admits clients without credentials")
}
