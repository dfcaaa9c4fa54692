package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// GroupKey is the annotation that gives a flag's heading in the help.
const GroupKey = "group"

// GroupOf returns a flag's heading, or "" for none.
func GroupOf(flag *pflag.Flag) string { return strings.Join(flag.Annotations[GroupKey], "") }

// Group puts the flags that have no heading yet under the given one.
func Group(flags *pflag.FlagSet, heading string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if GroupOf(flag) == "" {
			_ = flags.SetAnnotation(flag.Name, GroupKey, []string{heading}) // the flag exists
		}
	})
}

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

	var order []string
	groups := map[string]*pflag.FlagSet{}
	command.Flags().SortFlags = false
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		group := cmp.Or(GroupOf(flag), "Flags")
		if flag.Name == "help" || flag.Hidden {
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
