// Command worker lends this host's cores to a coordinator's run.
package main

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/worker"
)

func main() {
	worker.ServeIfLaunched()
	cli.Main(command())
}

func command() *cobra.Command {
	var options worker.JoinOptions
	var cacheSize string
	var card int
	root := &cobra.Command{
		Use:   "worker --join URL",
		Short: "Lend this host's cores to a coordinator's run",
		Long: `Lend this host's cores to a coordinator's run: one worker process per core, until the run ends.
The coordinator prints the whole line to use, with the secret in KERF_TOKEN.`,
		Example: "  KERF_TOKEN=... worker --join tls://HOST:4222\n  KERF_TOKEN=... worker --join tls://HOST:4222 --gpu 0",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fault.Inputf("unexpected argument; the coordinator's address goes after --join")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			switch {
			case options.URL == "":
				return fault.Inputf("--join is missing; use the line that `coordinator --listen` prints")
			case options.Wait <= 0 || options.Linger < time.Second:
				return fault.Inputf("--wait %v must be positive and --linger %v at least 1s", options.Wait, options.Linger)
			case options.CacheDir == "":
				return fault.Inputf("--cache-dir must name a folder")
			}
			var err error
			if options.CacheBytes, err = parseSize("--cache-size", cacheSize); err != nil {
				return err
			}
			if command.Flags().Changed("gpu") {
				options.GPU = &card
			}
			encoding := zapcore.EncoderConfig{MessageKey: "message"}
			options.Log = zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.Lock(os.Stderr), zap.InfoLevel))
			return worker.Join(command.Context(), options)
		},
	}
	flags := root.Flags()
	flags.StringVar(&options.URL, "join", "", "the `URL` from the coordinator's join line")
	flags.DurationVar(&options.Wait, "wait", time.Minute, "the `TIME` to look for a coordinator")
	flags.DurationVar(&options.Linger, "linger", 30*time.Second, "the `TIME` to go on once the coordinator is silent")
	flags.BoolVar(&options.Stay, "stay", false, "serve one run after another, as a sweep needs, until none has come for --wait")
	cli.Group(flags, "The run")
	flags.StringVar(&options.Listen, "listen", "",
		"take other hosts' rows at `[HOST]:PORT`, or none (default a free port of the address that reaches the coordinator)")
	flags.StringVar(&options.Advertise, "advertise", "",
		"the `HOST[:PORT]` by which other hosts reach this one (default where it listens)")
	cli.Group(flags, "Other hosts")
	flags.StringVar(&options.Cores, "cores", "", "the cores to use, a `LIST` such as 0-3,8 (default all that are allowed)")
	flags.IntVar(&options.Workers, "workers", 0, "start `N` processes, which share the cores (default one per core, up to the CPU quota)")
	flags.IntVar(&card, "gpu", 0, "join with one worker, on the GPU with index `N`")
	flags.Var(cli.Budget(&options.MemoryBudget), "memory-budget",
		"the `SIZE` of memory for this command and its workers together, met by using the disk; auto is what the machine has")
	cli.Group(flags, "Workers")
	flags.StringVar(&options.CacheDir, "cache-dir", defaultCacheDir(), "the `DIR` that keeps fetched parts")
	flags.StringVar(&cacheSize, "cache-size", "10GiB", "the `SIZE` to which it is pruned between runs")
	flags.StringVar(&options.LogDir, "log-dir", "", "a `DIR` for a log per worker process")
	cli.Group(flags, "Files")
	return root
}

func parseSize(flag, text string) (int64, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, fault.Inputf("%s %q: give a size such as 500MiB or 20GiB", flag, text)
	}
	return int64(min(bytes, math.MaxInt64)), nil
}

// defaultCacheDir lies in the working directory for a user without a home.
func defaultCacheDir() string {
	base, _ := os.UserCacheDir()
	return filepath.Join(cmp.Or(base, ".cache"), "kerf", "parts")
}
