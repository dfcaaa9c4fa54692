package fleet_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
	"github.com/kerf-gnn/kerf/worker"
)

const loopback = "127.0.0.1:0"

// outside starts a server that lets anyone in, and sets the run's secret.
func outside(t *testing.T, options broker.Options) *broker.Broker {
	t.Setenv("KERF_TOKEN", "sesame")
	options.StoreDir = t.TempDir()
	server, err := broker.Start(options)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

func TestLocalAndRemoteWorkersMix(t *testing.T) {
	r := start(t, fleet.Options{Placement: cores(t, 2), RemoteWorkers: 2, Listen: loopback})
	generated, _, _ := strings.Cut(strings.TrimPrefix(r.JoinLine(), "KERF_TOKEN="), " ")

	t.Setenv("KERF_TOKEN", "")
	require.ErrorContains(t, <-join(t, 1, worker.JoinOptions{URL: r.joinURL()}).ended, "KERF_TOKEN is not set")
	t.Setenv("KERF_TOKEN", "wrong")
	require.True(t, fault.IsInput(<-join(t, 1, worker.JoinOptions{URL: r.joinURL()}).ended))

	t.Setenv("KERF_TOKEN", generated)
	cache := t.TempDir()
	remote := join(t, 2, worker.JoinOptions{URL: r.joinURL(), CacheDir: cache})
	members := r.await()
	require.True(t, members[2].Remote && members[2].ID.SharesMemory(members[3].ID) && !members[2].ID.SharesMemory(members[0].ID))
	r.prepare()
	r.step()

	// A cached part needs no original, and a damaged one is fetched again.
	require.NoError(t, os.Remove(r.parts[2].Path))
	require.NoError(t, os.WriteFile(filepath.Join(cache, r.parts[3].Hash+".part"), []byte("torn"), 0o600))
	r.prepare()
	r.step()

	require.NoError(t, r.Close())
	require.NoError(t, <-remote.ended)
}

func TestWorkersThatStayServeOneRunAfterAnother(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{RemoteWorkers: 1, Listen: loopback})
	remote := join(t, 1, worker.JoinOptions{URL: r.joinURL(), Stay: true, Wait: 4 * time.Second})
	r.await()
	require.NoError(t, r.Close())

	r = start(t, fleet.Options{RemoteWorkers: 1, Listen: strings.TrimPrefix(r.joinURL(), "nats://")})
	r.await()
	r.prepare()
	r.step()
	require.NoError(t, r.Close())
	require.NoError(t, <-remote.ended)
}

func TestMissingWorkersAreCounted(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{RemoteWorkers: 3, Listen: loopback, JoinTimeout: 200 * time.Millisecond})
	require.NotContains(t, r.JoinLine(), "sesame")
	join(t, 2, worker.JoinOptions{URL: r.joinURL()})
	require.Eventually(t, func() bool { return len(r.Members()) == 2 }, time.Minute, 20*time.Millisecond)
	_, err := r.Await(t.Context())
	require.ErrorContains(t, err, "2 of 3 remote workers joined within 200ms, 1 missing")
}

func TestPartsMoveWhenARemoteWorkerGoes(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{Placement: cores(t, 1), RemoteWorkers: 1, Listen: loopback})
	remote := join(t, 1, worker.JoinOptions{URL: r.joinURL()})
	frozen := r.await()[1]
	r.prepare()

	require.NoError(t, syscall.Kill(frozen.PID, syscall.SIGSTOP))
	r.ask(1)
	require.False(t, r.next(fleet.Lost).Replacing)
	r.prepare()
	r.step()

	require.NoError(t, syscall.Kill(frozen.PID, syscall.SIGCONT))
	thawed := r.next(fleet.Joined).Member
	require.Equal(t, frozen.Name, thawed.Name)
	r.prepare()
	r.step()

	require.NoError(t, syscall.Kill(thawed.PID, syscall.SIGKILL))
	require.ErrorContains(t, r.next(fleet.Lost).Cause, "started another")
	r.next(fleet.Joined)

	remote.stop()
	require.ErrorContains(t, r.next(fleet.Lost).Cause, "told to stop")
	require.ErrorIs(t, <-remote.ended, context.Canceled)
}

func TestRunSurvivesRestartsOfASmallServer(t *testing.T) {
	options := broker.Options{MaxPayload: 4096}
	server := outside(t, options)
	url := server.URL()
	options.Listen = strings.TrimPrefix(url, "nats://")
	join(t, 1, worker.JoinOptions{URL: url}) // before the coordinator
	r := start(t, fleet.Options{Placement: cores(t, 1), RemoteWorkers: 1, URL: url})
	r.await()

	server.Close()
	server = outside(t, options) // with an empty store
	r.prepare()
	for step := 1; step <= 6; step++ {
		r.ask(step)
		if step == 5 {
			server.Close()
			time.Sleep(silence + time.Second) // no worker may be blamed for this
			server = outside(t, options)
		}
		r.check()
	}
	require.NoError(t, r.Close())
}

func TestRunsOnOneServerNeverMeetAndLeaveNothing(t *testing.T) {
	url := outside(t, broker.Options{}).URL()
	runs := []*run{start(t, fleet.Options{RemoteWorkers: 1, URL: url}), start(t, fleet.Options{RemoteWorkers: 2, URL: url})}
	for i, r := range runs {
		join(t, i+1, worker.JoinOptions{URL: r.joinURL()})
	}
	for i, r := range runs {
		require.Len(t, r.await(), i+1)
		r.prepare()
		r.ask(1)
	}
	client, err := nats.Connect(url)
	require.NoError(t, err)
	defer client.Close()
	for _, r := range runs {
		subjects := protocol.Subjects(filepath.Base(r.joinURL()))
		for _, subject := range []string{subjects.Pulses(), subjects.Beacons(), subjects.Requests(r.workers[0]), subjects.Replies(r.workers[0])} {
			require.NoError(t, client.Publish(subject, []byte("a stray message, long enough for a frame")))
			require.NoError(t, client.Publish(subject, nil))
		}
		r.check()
		r.step()
	}

	t.Setenv("KERF_TOKEN", "wrong")
	require.ErrorContains(t, <-join(t, 1, worker.JoinOptions{URL: runs[0].joinURL()}).ended, "another secret")

	for _, r := range runs {
		require.NoError(t, r.Close())
	}
	stream, err := jetstream.New(client)
	require.NoError(t, err)
	account, err := stream.AccountInfo(t.Context())
	require.NoError(t, err)
	require.Zero(t, account.Streams)
}

func TestWorkersExitWithoutACoordinator(t *testing.T) {
	server := outside(t, broker.Options{})
	url := server.URL()
	require.ErrorContains(t, <-join(t, 1, worker.JoinOptions{URL: url, Wait: 100 * time.Millisecond}).ended, "no coordinator")

	conn, err := wire.Connect(url, "sesame", zap.NewNop())
	require.NoError(t, err)
	defer conn.Close()
	subjects := protocol.Subjects("gone")
	joined := make(chan protocol.Pulse, 100)
	require.NoError(t, wire.Hear(conn, subjects.Pulses(), func(pulse protocol.Pulse) { joined <- pulse }, nil))
	// beckon plays a coordinator that vanishes once a worker has joined.
	beckon := func(version protocol.Version) error {
		remote := join(t, 1, worker.JoinOptions{URL: url, Linger: time.Second})
		for {
			select {
			case err := <-remote.ended:
				return err
			case <-joined:
				return <-remote.ended
			case <-time.After(20 * time.Millisecond):
				conn.Announce(subjects.Beacons(), protocol.Beacon{Version: version, Run: string(subjects), Hiring: true})
			}
		}
	}
	err = beckon(protocol.Version{Format: 1})
	require.ErrorContains(t, err, "another version of Kerf (protocol 00000001)")
	require.True(t, fault.IsInput(err))
	require.ErrorContains(t, beckon(protocol.ThisVersion()), "has not been heard for 1s")
}

func TestARemoteWorkerWithAFullDiskIsRetired(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{RemoteWorkers: 2, Listen: loopback})
	remote := join(t, 2, worker.JoinOptions{URL: r.joinURL()})
	members := r.await()
	fillDisk := func(member fleet.Member) {
		require.NoError(t, unix.Prlimit(member.PID, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 100, Max: 100}, nil))
	}
	fillDisk(members[0])
	r.offer()
	lost := r.next(fleet.Lost)
	require.Equal(t, members[0].ID, lost.Member.ID)
	require.ErrorContains(t, lost.Cause, "file too large")
	r.prepare()
	r.step()
	require.Eventually(t, func() bool { return syscall.Kill(members[0].PID, 0) != nil }, time.Minute, 5*time.Millisecond)

	// With the last worker, the run ends.
	fillDisk(members[1])
	r.parts[0].Hash = strings.Repeat("0", len(r.parts[0].Hash))
	r.offer()
	r.next(fleet.Lost)
	require.ErrorContains(t, r.next(fleet.Failed).Cause, "file too large")
	require.ErrorContains(t, <-remote.ended, "worker-1 was retired")
}

func TestAFailureThatAnyWorkerWouldHaveRetiresNobody(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{RemoteWorkers: 1, Listen: loopback})
	join(t, 1, worker.JoinOptions{URL: r.joinURL()})
	r.await()
	require.NoError(t, os.WriteFile(r.parts[0].Path, []byte("damaged"), 0o600))
	r.offer()
	require.ErrorContains(t, r.next(fleet.Replied).Reply.Failure.Err(), "does not match its hash")
	require.Len(t, r.Members(), 1)
}

func TestARemoteWorkerThatKeepsDyingIsRetired(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	r := start(t, fleet.Options{Placement: cores(t, 1), RemoteWorkers: 1, Listen: loopback})
	remote := join(t, 1, worker.JoinOptions{URL: r.joinURL()})
	r.await()
	for deaths := 1; deaths <= 4; deaths++ {
		if deaths > 1 {
			r.next(fleet.Joined)
		}
		r.prepare()
		require.NoError(t, syscall.Kill(r.Members()[1].PID, syscall.SIGKILL))
		r.next(fleet.Lost)
	}
	require.ErrorContains(t, <-remote.ended, "keeps dying")
	r.prepare()
	r.step()
}

func TestTheCacheIsPrunedOnceNoRunUsesIt(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	cache := t.TempDir()
	for _, name := range []string{"notes.part", "." + strings.Repeat("a", 64) + ".part123", strings.Repeat("b", 64) + ".part"} {
		require.NoError(t, os.WriteFile(filepath.Join(cache, name), []byte("old"), 0o600))
	}
	var runs []*run
	var hosts []host
	for range 2 {
		r := start(t, fleet.Options{RemoteWorkers: 1, Listen: loopback})
		runs, hosts = append(runs, r), append(hosts, join(t, 1, worker.JoinOptions{URL: r.joinURL(), CacheDir: cache, CacheBytes: 3000}))
		r.await()
		r.prepare()
	}
	held := func() []string {
		paths, err := filepath.Glob(filepath.Join(cache, "*.part*"))
		require.NoError(t, err)
		return paths
	}
	require.NoError(t, errors.Join(runs[0].Close(), <-hosts[0].ended))
	require.Len(t, held(), 7, "only the half-fetched file is gone")

	for _, path := range held() {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	last := runs[1]
	last.parts = last.parts[2:3]
	last.prepare()
	require.NoError(t, errors.Join(last.Close(), <-hosts[1].ended))
	require.ElementsMatch(t, []string{filepath.Join(cache, last.parts[0].Hash+".part"), filepath.Join(cache, "notes.part")}, held())
}

func TestAServersRefusalIsNamed(t *testing.T) {
	t.Setenv("KERF_TOKEN", "sesame")
	only := &server.SubjectPermission{Allow: []string{"orders.>"}}
	strict, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true,
		Users: []*server.User{{Username: "ann", Password: "secret", Permissions: &server.Permissions{Publish: only, Subscribe: only}}},
	})
	require.NoError(t, err)
	strict.Start()
	defer strict.Shutdown()
	url := "nats://ann:secret@" + strict.Addr().String()

	_, local := start(t, fleet.Options{Placement: cores(t, 1), URL: url}).Await(t.Context())
	_, store := fleet.Start(t.Context(), fleet.Options{RemoteWorkers: 1, URL: url})
	for _, err := range []error{local, store, <-join(t, 1, worker.JoinOptions{URL: url}).ended} {
		require.ErrorContains(t, err, "permissions violation")
		require.True(t, fault.IsInput(err))
	}
}
