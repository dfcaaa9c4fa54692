package cli

import (
	"cmp"
	"fmt"
	"io"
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

const (
	helpAll  = "help-all"
	firstKey = "first flags"
)

// ShowFirst has --help list only the flags that a first run needs, and --help-all every one.
func ShowFirst(command *cobra.Command, names ...string) {
	command.Annotations = map[string]string{firstKey: strings.Join(names, " ")}
	flags := command.Flags()
	flags.BoolFunc(helpAll, "list every flag", func(string) error { return flags.Set("help", "true") })
}

// help begins with examples, and lists the first flags, or all by group.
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

	if first := strings.Fields(command.Annotations[firstKey]); len(first) > 0 && !command.Flags().Changed(helpAll) {
		shown := &pflag.FlagSet{}
		for _, name := range first {
			shown.AddFlag(command.Flag(name))
		}
		fmt.Fprintf(out, "\nFlags for a first run:\n%s\n`%s --%s` lists every flag.\n", shown.FlagUsagesWrapped(helpWidth), command.CommandPath(), helpAll)
		return
	}
	listByGroup(out, command.Flags())
}

const helpWidth = 120

func listByGroup(out io.Writer, flags *pflag.FlagSet) {
	var order []string
	groups := map[string]*pflag.FlagSet{}
	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		group := cmp.Or(GroupOf(flag), "Flags")
		if flag.Name == "help" || flag.Name == helpAll || flag.Hidden {
			return
		}
		if groups[group] == nil {
			order, groups[group] = append(order, group), &pflag.FlagSet{}
		}
		groups[group].AddFlag(flag)
	})
	for _, group := range order {
		fmt.Fprintf(out, "\n%s:\n%s", group, groups[group].FlagUsagesWrapped(helpWidth))
	}
}
