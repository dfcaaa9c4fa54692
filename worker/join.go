// Package worker lends a host's cores or GPU to a run.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/units"
	"github.com/kerf-gnn/kerf/worker/internal/process"
)

// JoinOptions says which run a host's workers join. The secret comes from KERF_TOKEN.
type JoinOptions struct {
	// URL is the server, or several with commas between, and after a slash
	// optionally the run. Without one, any run with the same secret will do.
	URL string
	// Listen is the host:port at which rows from other hosts arrive, or "none". Without a host it is the address
	// that reaches the coordinator, and without a port that of Advertise, or else any.
	Listen string
	// Advertise is the host, or host:port, by which other hosts reach this one, and what the coordinator calls it.
	Advertise string
	// Cores is a list such as "0-3,8". The default is all that are allowed.
	Cores   string
	Workers int  // 0 is one per core
	GPU     *int // the index of the card for one worker, or nil
	// MemoryBudget bounds this process and its workers together, in bytes. The default is what the machine or the cgroup has.
	MemoryBudget int64
	// Wait bounds the search for a coordinator, and Linger the time that
	// workers go on once they no longer hear it.
	Wait, Linger time.Duration
	// Stay serves one run after another, until none has come for Wait.
	Stay bool
	// CacheDir keeps fetched parts: between runs, at most CacheBytes of them.
	CacheDir   string
	CacheBytes int64
	LogDir     string      // empty keeps no log per worker
	Log        *zap.Logger // gets sentences for the user; nil logs nothing
}

// ServeIfLaunched returns at once in an ordinary process. In one that was started as a worker it serves the run on
// the CPU and exits. A program that starts workers calls it first, in main or TestMain.
func ServeIfLaunched() { process.Serve(process.TrainOnCPU) }

var runSuffix = regexp.MustCompile(`^(.*[^/])/([a-z0-9]*)$`)

// Join runs this host's workers until their run ends. They are processes of
// this program, whose main must begin with ServeIfLaunched.
func Join(ctx context.Context, options JoinOptions) error {
	placement, allowance, err := options.place()
	if err != nil {
		return err
	}
	if _, err := options.endpoint(); err != nil {
		return err
	}
	secret := wire.Secret(os.Getenv(wire.SecretVariable))
	if secret == "" {
		return fault.Inputf("%s is not set; copy the whole join line that the coordinator prints", wire.SecretVariable)
	}
	if err := errors.Join(checkWritable("--cache-dir", options.CacheDir), checkWritable("--log-dir", options.LogDir)); err != nil {
		return err
	}
	options.Log = cmp.Or(options.Log, zap.NewNop())
	url, run := options.URL, protocol.AnyRun
	if match := runSuffix.FindStringSubmatch(url); match != nil {
		url, run = match[1], cmp.Or(protocol.Subjects(match[2]), run)
	}
	for served := false; !served || options.Stay; served, run = true, protocol.AnyRun {
		options.Log.Info("looking for a coordinator at " + wire.Redact(url))
		hub, beacon, err := discover(ctx, url, run, secret, options)
		if err != nil && served && fault.ExitStatus(err) == fault.Failed {
			options.Log.Info("no further run has come")
			return nil
		}
		if err == nil {
			settings := launch.Settings{URL: url, Secret: secret, Run: beacon.Run, HubHost: beacon.HubHost, Allowance: allowance}
			err = serveRun(ctx, hub, settings, placement, options)
			hub.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// place also returns the bytes that each worker may take.
func (o JoinOptions) place() (none launch.Placement, allowance int64, err error) {
	gpuFlag := ""
	switch {
	case o.Workers < 0 || o.Workers > launch.MostWorkers:
		return none, 0, fault.Inputf("--workers %d: give 1 to %d", o.Workers, launch.MostWorkers)
	case o.Workers > 1 && o.GPU != nil:
		return none, 0, fault.Inputf("--gpu starts one worker, not --workers %d; run the command once for each GPU", o.Workers)
	case o.GPU != nil:
		gpuFlag = "--gpu"
	}
	resources, err := launch.FindResources(o.Cores, gpuFlag)
	if err == nil && o.GPU != nil {
		resources.Inventory, err = resources.Only(*o.GPU)
	}
	if err != nil {
		return none, 0, err
	}
	// The workers start before the graph is known. Fewer have less halo, and a smaller allowance leaves little for windows.
	const launcherBytes, usualAllowance, leastAllowance = 48 << 20, 256 << 20, 32 << 20
	budget := resources.Within(o.MemoryBudget).Memory
	left := budget - launch.BinaryBytes - launcherBytes
	workers := cmp.Or(o.Workers, int(max(min(int64(resources.Processors()), left/usualAllowance), 1)))
	if least := budget - left + int64(workers)*leastAllowance; o.MemoryBudget > 0 && budget < least {
		return none, 0, fault.Inputf("--memory-budget %s is too small for %s; give at least %s",
			units.Bytes(budget), english.Plural(workers, "worker", ""), units.Bytes(least))
	}
	return resources.Place(workers), left / int64(workers), nil
}

func serveRun(ctx context.Context, hub *wire.Conn, settings launch.Settings, placement launch.Placement, options JoinOptions) error {
	options.Log.Info("joining run " + settings.Run + " with " + english.Plural(len(placement.Cores), "worker", ""))
	defer holdCache(options)()
	settings.Launcher, settings.Host, settings.Linger = protocol.NewName(), options.Advertise, options.Linger
	settings.CacheDir, settings.LogDir = options.CacheDir, options.LogDir
	pool := launch.Pool{Settings: settings, Placement: placement, Memory: launch.SharedMemory(options.Log), Log: options.Log}
	defer pool.Memory.Close()
	stop, err := takeRows(hub, &pool, options)
	if err != nil {
		return err
	}
	defer stop()
	if err := errors.Join(pool.Run(ctx), ctx.Err()); err != nil {
		return err
	}
	options.Log.Info("the run has ended")
	return nil
}

// checkWritable comes before joining, so that the run is not disturbed.
func checkWritable(flag, folder string) error {
	if folder == "" {
		return nil
	}
	err := os.MkdirAll(folder, 0o700)
	if err == nil {
		err = unix.Access(folder, unix.W_OK)
	}
	if err != nil {
		return fault.Inputf("%s %s: %w; name a folder that you can write to", flag, folder, err)
	}
	return nil
}

// discover waits for the beacon of a coordinator that takes these workers. The caller closes the connection.
func discover(ctx context.Context, url string, run protocol.Subjects, secret wire.Secret, options JoinOptions) (conn *wire.Conn, beacon protocol.Beacon, err error) {
	timeout := time.After(options.Wait)
	// Its workers report a server that comes and goes.
	if conn, err = wire.ConnectWithin(ctx, options.Wait, url, secret, zap.NewNop()); err != nil {
		return nil, beacon, err
	}
	defer func() {
		if err != nil {
			conn.Close()
		}
	}()
	found := make(chan protocol.Beacon, 1)
	var foreign atomic.Int64 // beacons sealed with another secret
	err = wire.Hear(conn, run.Beacons(), func(heard protocol.Beacon) {
		if !heard.Ended && (heard.Hiring || run != protocol.AnyRun) && len(found) == 0 {
			found <- heard
		}
	}, func() { foreign.Add(1) })
	if err != nil {
		return conn, beacon, err
	}
	wrongSecret := fault.Inputf("the coordinator at %s has another secret; set %s to the one in its join line", wire.Redact(url), wire.SecretVariable)
	for {
		select {
		case beacon = <-found:
			return conn, beacon, beacon.CheckVersion()
		case <-ctx.Done():
			return conn, beacon, context.Cause(ctx)
		case <-time.After(2 * protocol.Heartbeat):
			if err := conn.Err(); err != nil {
				return conn, beacon, err
			}
			// Only a named run's beacon is surely meant for these workers.
			if run != protocol.AnyRun && foreign.Load() > 0 {
				return conn, beacon, wrongSecret
			}
		case <-timeout:
			if foreign.Load() > 0 {
				return conn, beacon, wrongSecret
			}
			return conn, beacon, fmt.Errorf("no coordinator at %s asked for workers within %v; start one, or raise --wait", wire.Redact(url), options.Wait)
		}
	}
}
