package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerf-gnn/kerf/coordinator/output/report"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// show prints the results of a run.
func show(out io.Writer, folder runfolder.Folder) error {
	summary, err := folder.ReadSummary()
	if err != nil {
		return err
	}
	return report.WriteText(out, folder, summary)
}

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "report RUN...",
		Short:   "Print the results of runs or sweeps, and write their report.html",
		Example: "  coordinator report runs/cora\n  coordinator report runs/gcn runs/gat --out both.html",
		Args:    cli.Arguments(1, math.MaxInt),
	}
	out := command.Flags().String("out", "", "write one report of them all to this `FILE`, instead of one in each folder; of sweeps, a .png or .svg is their picture")
	command.RunE = func(_ *cobra.Command, args []string) error {
		var folders []runfolder.Folder
		for _, path := range args {
			folders = append(folders, runfolder.Folder(path))
		}
		if *out != "" {
			return writeReport(command.OutOrStdout(), *out, folders...)
		}
		for _, folder := range folders {
			if err := writeReport(command.OutOrStdout(), folder.Report(), folder); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}

// writeReport prints the results of runs, or of sweeps, and draws them in one file.
func writeReport(out io.Writer, path string, folders ...runfolder.Folder) error {
	var runs []*report.Run
	var rows []runfolder.SweepRow
	for _, folder := range folders {
		if folder.IsSweep() != folders[0].IsSweep() {
			return fault.Inputf("of %s and %s only one is a sweep; a report is of runs or of sweeps", folders[0], folder)
		}
		if folder.IsSweep() {
			more, err := folder.Sweep().Read()
			if err != nil || len(more) == 0 {
				return cmp.Or(err, fault.Inputf("the sweep in %s has no finished run; start it again", folder))
			}
			rows = append(rows, more...)
			continue
		}
		summary, err := folder.ReadSummary()
		if err != nil {
			return err
		}
		run, err := report.NewRun(folder, summary)
		if err = errors.Join(err, report.WriteText(out, folder, summary)); err != nil {
			return err
		}
		runs = append(runs, run)
	}
	draw := func(w io.Writer) error { return report.Write(w, runs...) }
	if rows != nil {
		draw = func(w io.Writer) error { return report.WriteSweep(w, rows) }
		if format := strings.TrimPrefix(filepath.Ext(path), "."); format == "png" || format == "svg" {
			draw = func(w io.Writer) error { return report.WriteSweepPicture(w, rows, format) }
		}
		if err := report.WriteSweepText(out, rows); err != nil {
			return err
		}
	}
	if err := writer(reportEndings, folders...)(path, draw); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, "Report:", path)
	return err
}
