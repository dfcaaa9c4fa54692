// Package cli gives Kerf's commands the same manners: help, version,
// completion, suggestions, signals and exit statuses.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// version is set by the linker in a release. Otherwise Go's own record is used.
var version string

// echo is how long a second signal counts as the first: GNU timeout signals a process and then its group.
const echo = 500 * time.Millisecond

// Main runs a command and exits.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(echo, stop) }) // another signal then ends the process at once
	// A closing terminal may hang up more than once, so no second hangup ends the process. Under nohup none counts.
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	err := Prepare(root).ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", root.Name(), strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted"))
	}
	os.Exit(fault.ExitStatus(err))
}

// Prepare sets root up as Main does, and returns it.
func Prepare(root *cobra.Command) *cobra.Command {
	root.Version = version
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		root.Version = build.Main.Version
	}
	root.SilenceErrors, root.SilenceUsage, root.SuggestionsMinimumDistance = true, true, 2
	root.SetGlobalNormalizationFunc(Normalize)
	root.SetFlagErrorFunc(flagError)
	root.SetHelpFunc(help)
	prepareFlags(root)
	return root
}

// prepareFlags has the shell offer the words of each flag whose value lists them, and lets each flag
// have one value, unless repeating it appends. It does the same for the command's children.
func prepareFlags(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(interface{ Choices() []string }); ok {
			Complete(command, flag.Name, value.Choices()...)
		}
		if !appends(flag) {
			flag.Value = once{flag.Value, flag}
		}
	})
	for _, child := range command.Commands() {
		prepareFlags(child)
	}
}
