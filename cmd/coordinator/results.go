package main

import (
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/kerf-gnn/kerf/coordinator/terminal"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report RUN...",
		Short:   "Print the results of runs or sweeps, and write their report.html",
		Example: "  coordinator report runs/cora",
		Args:    arguments(1, math.MaxInt),
		RunE: func(command *cobra.Command, args []string) error {
			for _, path := range args {
				if err := report(command.OutOrStdout(), runfolder.Folder(path)); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func report(out io.Writer, folder runfolder.Folder) error { return show(out, folder) }

// show prints the results of a run or a sweep.
func show(out io.Writer, folder runfolder.Folder) error {
	summary, err := folder.ReadSummary()
	if err != nil {
		return err
	}
	return terminal.Run(out, folder, summary)
}
