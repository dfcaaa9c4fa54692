// Command coordinator partitions a graph, trains a teacher on the parts,
// distils a student, and reads the results.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/partition/metis"
	"github.com/kerf-gnn/kerf/worker"
)

func main() {
	worker.ServeIfLaunched()
	metis.ServeIfChild()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal then ends the process at once
	err := root().ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, "coordinator:", err)
	}
	os.Exit(fault.ExitStatus(err))
}

// root is train, with the other commands beneath it.
func root() *cobra.Command {
	command := trainCommand()
	command.Use = "coordinator"
	command.SilenceErrors, command.SilenceUsage, command.SuggestionsMinimumDistance = true, true, 2
	command.AddCommand(trainCommand(), partitionCommand(), resumeCommand(), sweepCommand(), reportCommand(), exportCommand())
	command.SetGlobalNormalizationFunc(config.Normalize)
	command.SetFlagErrorFunc(flagError)
	command.SetHelpFunc(help)
	return command
}

func flagError(command *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if suggestion := config.Suggestion(command.Flags(), unknown.GetSpecifiedName(), "--"); suggestion != "" {
			return fault.Inputf("%w%s", err, suggestion)
		}
	}
	return fault.Inputf("%w; see %s --help", err, command.CommandPath())
}

// arguments makes a wrong number of them the user's mistake.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fault.Inputf("name a run's folder: %s", command.UseLine())
		case len(args) <= most:
			return nil
		}
		if meant := command.SuggestionsFor(args[0]); len(meant) > 0 {
			return fault.Inputf("unknown command %q; did you mean %s?", args[0], meant[0])
		}
		return fault.Inputf("unexpected argument %q; see %s --help", args[most], command.CommandPath())
	}
}
