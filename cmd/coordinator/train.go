package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/coordinator"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/output/terminal"
	"github.com/kerf-gnn/kerf/coordinator/sweep"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// withSettings gives a command those of train's flags that keep accepts, and
// calls run with the ones that were set.
func withSettings(command *cobra.Command, keep func(*pflag.Flag) bool, run func(config.Given, []string) error) *cobra.Command {
	command.Flags().SortFlags = false
	config.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.DefValue == "0" { // pflag would not show it
			flag.Usage += " (default 0)"
		}
		if keep(flag) {
			command.Flags().AddFlag(flag)
		}
	})
	command.RunE = func(_ *cobra.Command, args []string) error {
		given, err := config.FromFlags(command.Flags())
		if err != nil {
			return err
		}
		return run(given, args)
	}
	return command
}

func trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "train",
		Short: "Partition a graph, train a teacher and distil a student (the default)",
		Long: `Partition a graph, train a teacher on the parts, distil a student and write a run folder.
A flag beats the config file, which beats the recipe chosen for the data; the defaults below lie beneath all three.`,
		Example: `  coordinator                                     # a synthetic demo graph
  coordinator --k 10 --dataset cora --out runs/cora
  coordinator --nodes customers.csv --edges payments.csv --label-column segment
  coordinator --teacher runs/cora --compression-rate big`,
		Args: cli.Arguments(0, 0),
	}
	var dryRun bool
	withSettings(command, func(*pflag.Flag) bool { return true }, func(given config.Given, _ []string) error {
		if dryRun {
			plan, err := coordinator.DryRun(command.Context(), given, command.ErrOrStderr())
			if plan == nil {
				return err
			}
			return errors.Join(err, terminal.Plan(command.OutOrStdout(), plan))
		}
		folder, err := coordinator.Train(command.Context(), given, command.ErrOrStderr())
		if err != nil {
			return err
		}
		return show(command.OutOrStdout(), folder)
	})
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print the plan and each worker's memory; train nothing and leave nothing behind")
	cli.ShowFirst(command, "nodes", "edges", "label-column", "time-column", "tables", "target", "dataset",
		"task", "k", "tune", "memory-budget", "out")
	return command
}

func partitionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "partition",
		Short:   "Only cut a graph into parts, for train --partitions",
		Example: "  coordinator partition --k 10 --dataset cora --out parts/cora\n  coordinator --partitions parts/cora",
		Args:    cli.Arguments(0, 0),
	}
	keep := func(flag *pflag.Flag) bool {
		others := []string{"k", "task", "inductive", "graph-features", "fanout", "memory-budget", "config", "out"}
		return config.GroupOf(flag) == config.DataGroup || slices.Contains(others, flag.Name)
	}
	withSettings(command, keep, func(given config.Given, _ []string) error {
		settings, err := given.Config()
		if err != nil {
			return err
		}
		parts, err := coordinator.Partition(command.Context(), settings, command.ErrOrStderr())
		if err != nil {
			return err
		}
		sizes := parts.Sizes()
		_, err = fmt.Fprintf(command.OutOrStdout(), "%s: %d parts of %d to %d nodes, %d of %d edges cut (%.1f%%), in %.2f s\n",
			parts.Dir, len(sizes), slices.Min(sizes), slices.Max(sizes), parts.CutEdges, parts.Graph.Edges, 100*parts.CutFraction, parts.Seconds)
		return err
	})
	command.Flag("inductive").Usage = "also make the features from the edges without the test nodes, as train --inductive needs"
	command.Flag("fanout").Usage = "any fan-out also balances the training nodes, as sampled batches need"
	command.Flag("out").Usage = "the `DIR` to write to; older parts there are replaced (default runs/DATA-parts-TIME)"
	return command
}

func resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "resume RUN",
		Short:   "Go on with a run from its last checkpoint",
		Example: "  coordinator resume runs/cora\n  coordinator resume runs/cora --workers 4",
		Args:    cli.Arguments(1, 1),
	}
	keep := func(flag *pflag.Flag) bool { return config.GroupOf(flag) == config.WorkerGroup }
	return withSettings(command, keep, func(given config.Given, args []string) error {
		folder := runfolder.Folder(args[0])
		if err := coordinator.Resume(command.Context(), folder, given.Values(), command.ErrOrStderr()); err != nil {
			return err
		}
		return show(command.OutOrStdout(), folder)
	})
}

func sweepCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sweep",
		Short: "Train a grid of settings, and compare them",
		Long:  "Train a grid of settings, sharing partitions and teachers. Started again, it skips the runs that are finished.",
		Example: "  coordinator sweep --dataset cora --k 1,2,5,10,20 --mode exact,isolated --compression-rate big,small --seeds 3\n" +
			"  coordinator sweep --dataset cora --k 8 --workers 1,2,4,8",
		Args: cli.Arguments(0, 0),
	}
	flags, lists := command.Flags(), map[string]*[]string{}
	flags.SortFlags = false
	for _, axis := range sweep.Axes {
		single := config.Flags().Lookup(axis)
		lists[axis] = flags.StringSlice(axis, nil, fmt.Sprintf("%s (a comma `LIST` of %s)", single.Usage, single.Value.Type()))
	}
	seeds := flags.Int("seeds", 1, "run each cell under `N` seeds, counted from --seed")
	keep := func(flag *pflag.Flag) bool {
		return lists[flag.Name] == nil && !slices.Contains([]string{"partitions", "teacher", "init-from"}, flag.Name)
	}
	withSettings(command, keep, func(given config.Given, _ []string) error {
		grid := sweep.Grid{Lists: map[string][]string{}, Seeds: *seeds}
		for axis, list := range lists {
			grid.Lists[axis] = *list
		}
		folder, err := sweep.Run(command.Context(), given, grid, command.ErrOrStderr())
		if err != nil {
			return err
		}
		return writeReport(command.OutOrStdout(), folder.Report(), folder)
	})
	command.Flag("out").Usage = "the sweep's `DIR` (default runs/DATA-sweep-HASH, which the same settings find again)"
	return command
}
