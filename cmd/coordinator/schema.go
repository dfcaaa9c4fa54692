package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset/schema"
	"github.com/kerf-gnn/kerf/internal/cli"
)

func schemaCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "schema --tables PATH",
		Short: "Print the keys and times that would be assumed of a database's tables, as a file for --schema",
		Example: "  coordinator schema --tables shop --target churn.left > shop.yaml\n" +
			"  coordinator --tables shop --target churn.left --schema shop.yaml",
		Args: cli.Arguments(0, 0),
	}
	keep := func(flag *pflag.Flag) bool {
		names := []string{"tables", "target", "schema", "text-encoding", "split-column", "ignore-columns", "drop-dangling", "config"}
		return slices.Contains(names, flag.Name)
	}
	return withSettings(command, keep, func(given config.Given, _ []string) error {
		settings, err := given.Config()
		if err != nil {
			return err
		}
		settings.Data.Notes = command.ErrOrStderr()
		return schema.Write(command.Context(), command.OutOrStdout(), settings.Data)
	})
}
