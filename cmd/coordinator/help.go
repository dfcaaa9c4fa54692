package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/coordinator/config"
)

// help begins with examples, and lists the flags by group.
func help(command *cobra.Command, _ []string) {
	out := command.OutOrStdout()
	if command.HasExample() {
		fmt.Fprintf(out, "Examples:\n%s\n\n", command.Example)
	}
	fmt.Fprintf(out, "%s\n\nUsage:\n  %s\n", cmp.Or(command.Long, command.Short+"."), command.UseLine())
	if command.HasAvailableSubCommands() {
		fmt.Fprintln(out, "\nCommands:")
		for _, other := range command.Commands() {
			if other.IsAvailableCommand() {
				fmt.Fprintf(out, "  %-11s %s\n", other.Name(), other.Short)
			}
		}
	}

	var order []config.Group
	groups := map[config.Group]*pflag.FlagSet{}
	command.Flags().SortFlags = false
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		group := cmp.Or(config.GroupOf(flag), "Flags")
		if flag.Name == "help" {
			return
		}
		if groups[group] == nil {
			order, groups[group] = append(order, group), &pflag.FlagSet{}
		}
		groups[group].AddFlag(flag)
	})
	for _, group := range order {
		fmt.Fprintf(out, "\n%s:\n%s", group, groups[group].FlagUsagesWrapped(120))
	}
}
