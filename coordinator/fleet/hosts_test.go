package fleet_test

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/worker"
)

func TestWorkersUnderAQuotaRunAnywhereWithFewThreads(t *testing.T) {
	allowed, err := affinity.Allowed()
	require.NoError(t, err)
	cpus, threads := affinity.Machine{Quota: 0.5}.Divide(allowed, 2)
	for _, member := range start(t, fleet.Options{Placement: launch.Placement{Cores: cpus, Threads: threads}}).await() {
		process := fmt.Sprint("/proc/", member.PID)
		require.Contains(t, read(t, process+"/status"), "Cpus_allowed_list:\t"+affinity.FormatList(allowed)+"\n")
		require.Contains(t, read(t, process+"/environ"), "GOMAXPROCS=1\x00")
		require.Equal(t, 1, member.Capacity)
	}
}

func TestHostsGoByTheNamesThatTheyAdvertise(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{RemoteWorkers: 1, Listen: loopback, Advertise: "localhost"})
	require.Contains(t, r.JoinLine(), "--join tls://localhost:")
	require.False(t, r.Exposed())
	join(t, 1, worker.JoinOptions{URL: r.joinURL(), Advertise: "localhost"})
	require.Equal(t, "localhost", r.await()[0].Host)
}

func TestRowsGoStraightToEachHostThatListens(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{Placement: cores(t, 1), RemoteWorkers: 3, Listen: loopback})
	join(t, 2, worker.JoinOptions{URL: r.joinURL()})
	join(t, 1, worker.JoinOptions{URL: r.joinURL(), Listen: "none", Advertise: "127.0.0.9"})
	r.await()
	r.prepare()
	r.step()
	for _, member := range r.Members() {
		require.Positive(t, member.Usage.DirectBytes, member.Name)
		if member.Remote && member.Host != "127.0.0.9" {
			require.Positive(t, member.Usage.RelayedBytes, member.Name)
		} else {
			require.Zero(t, member.Usage.RelayedBytes, member.Name)
		}
	}
}

func TestARunInAGuestAccountStillNeedsItsSecret(t *testing.T) {
	options := &server.Options{NoSigs: true}
	require.NoError(t, options.ProcessConfigString(fmt.Sprintf(`listen: "127.0.0.1:-1", jetstream {store_dir: %q}
		accounts {A {jetstream {max_file: 1MB, max_bytes_required: true}, users [{user: guest, password: p}]}}
		no_auth_user: guest`, t.TempDir())))
	outside, err := server.NewServer(options)
	require.NoError(t, err)
	outside.Start()
	t.Cleanup(outside.Shutdown)

	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{Placement: cores(t, 1), RemoteWorkers: 1, URL: outside.ClientURL()})
	require.True(t, r.Exposed())
	t.Setenv("KERF_TOKEN", "wrong")
	require.ErrorContains(t, <-join(t, 1, worker.JoinOptions{URL: r.joinURL()}).ended, "another secret")
	t.Setenv("KERF_TOKEN", "sesame")
	join(t, 1, worker.JoinOptions{URL: r.joinURL()})
	r.await()
	r.prepare()
	r.step()
}
