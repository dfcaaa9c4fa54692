package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Normalize lets underscores stand for the dashes in a flag's name.
func Normalize(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
}

// Suggestion returns "; did you mean X?" for the flag nearest to a mistyped
// name, or "" when none is near. prefix goes before X.
func Suggestion(flags *pflag.FlagSet, name, prefix string) string {
	nearest, least := "", max(2, len(name)/3)+1
	flags.VisitAll(func(flag *pflag.Flag) {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), flag.Name)
		if len(name) > 3 && strings.HasPrefix(flag.Name, name) || len(flag.Name) > 3 && strings.Contains(name, flag.Name) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(flag.Name) {
			nearest, least = flag.Name, distance
		}
	})
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s%s?", prefix, nearest)
}

func flagError(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && errors.Is(err, errRepeated) {
		return fault.Inputf("--%s %w", invalid.GetFlag().Name, errRepeated) // without the values, which may hold a password
	}
	return fault.Inputf("%w%s", err, cmp.Or(advice(command, err), "; see "+command.CommandPath()+" --help"))
}

// advice guesses which flag or command was meant, or returns "".
func advice(command *cobra.Command, err error) string {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := unknown.GetSpecifiedName()
		if other := commandWith(command.Root(), name, func(*pflag.Flag) bool { return true }); other != "" && unknown.GetSpecifiedShortnames() == "" {
			return fmt.Sprintf("; `%s` takes it, but `%s` does not", other, command.CommandPath())
		}
		return Suggestion(command.Flags(), name, "--")
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && strings.Contains(invalid.GetValue(), ",") && !isList(invalid.GetFlag()) {
		if other := commandWith(command.Root(), invalid.GetFlag().Name, isList); other != "" {
			return fmt.Sprintf("; `%s` takes a list", other)
		}
	}
	return ""
}

// commandWith names the first command that has a flag of this name and kind, or returns "".
func commandWith(root *cobra.Command, name string, ofKind func(*pflag.Flag) bool) string {
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		if flag := command.Flags().Lookup(name); flag != nil && ofKind(flag) {
			return command.CommandPath()
		}
	}
	return ""
}

func isList(flag *pflag.Flag) bool {
	_, is := flag.Value.(pflag.SliceValue)
	return is
}

// Complete has the shell offer words for a flag, in place of file names.
func Complete(command *cobra.Command, flag string, words ...string) {
	// It fails only for a flag that two commands share, which has its words already.
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// Arguments makes a wrong number of them the user's mistake.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fault.Inputf("an argument is missing: %s", command.UseLine())
		case len(args) <= most:
			return nil
		}
		if meant := command.SuggestionsFor(args[0]); len(meant) > 0 {
			return fault.Inputf("unknown command %q; did you mean %s?", args[0], meant[0])
		}
		return fault.Inputf("unexpected argument %q; see %s --help", args[most], command.CommandPath())
	}
}
