package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerf-gnn/kerf/coordinator/terminal"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/export"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graphfile"
	"github.com/kerf-gnn/kerf/internal/report"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// show prints the results of a run.
func show(out io.Writer, folder runfolder.Folder) error {
	summary, err := folder.ReadSummary()
	if err != nil {
		return err
	}
	return terminal.Run(out, folder, summary)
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
		if err = errors.Join(err, terminal.Run(out, folder, summary)); err != nil {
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
	if err := writeOut(path, draw); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, "Report:", path)
	return err
}

// outputEndings end the names of the files that writeOut may replace. Any other could be the user's data.
var outputEndings = []string{".html", ".png", ".svg", ".gexf", ".gml", ".onnx", ".onnx.json", ".safetensors"}

// writeOut writes a file at a path of the user's choosing.
func writeOut(path string, write func(io.Writer) error) error {
	found, err := os.Stat(path)
	switch exists := err == nil; {
	case exists && !found.Mode().IsRegular():
		return fault.Inputf("--out %s is a folder or a device; name a file", path)
	case runfolder.IsRecord(path):
		return fault.Inputf("--out %s is one of a run's own files; name another", path)
	case exists && !slices.ContainsFunc(outputEndings, func(ending string) bool { return strings.HasSuffix(path, ending) }):
		return fault.Inputf("%s exists and is not named like a report or an export, so it is left as it is; name another file with --out", path)
	}
	err = runfolder.WriteFile(path, write)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return fault.Inputf("%w", err)
	}
	return err
}

// exporter writes a finished run in one format.
type exporter func(ctx context.Context, request export.Request, stdout io.Writer) error

// exporters holds the values of --format.
var exporters = map[string]exporter{
	"gexf": exportGraph(graphfile.GEXF),
	"gml":  exportGraph(graphfile.GML),
	"onnx": export.ONNX,
	"int8": export.Int8,
}

func exportGraph(format graphfile.Format) exporter {
	return func(_ context.Context, r export.Request, _ io.Writer) error {
		if r.Part >= 0 {
			return fault.Inputf("--part chooses a model, and %s is the whole graph; leave the flag out", format)
		}
		return r.Write(r.Out, func(w io.Writer) error { return graphfile.Write(w, r.Run, format, r.Role) })
	}
}

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "export RUN",
		Short:   "Write a run's results for another program",
		Example: "  coordinator export runs/cora --format gexf --out cora.gexf\n  coordinator export runs/cora --format onnx --model teacher --out cora.onnx",
		Args:    cli.Arguments(1, 1),
	}
	flags, formats := command.Flags(), slices.Sorted(maps.Keys(exporters))
	format := flags.String("format", "", "one of `"+strings.Join(formats, "|")+"`")
	model := flags.String("model", "", "one of `teacher|student` (default the last one trained)")
	part := flags.Int("part", -1, "in an isolated run, write the model of part `N`")
	out := flags.String("out", "", "the `FILE` to write")
	command.RunE = func(_ *cobra.Command, args []string) error {
		write, role := exporters[strings.ToLower(*format)], runfolder.Phase(strings.ToLower(*model))
		switch {
		case write == nil:
			return fault.Inputf("--format %q: choose from %s", *format, strings.Join(formats, ", "))
		case role != "" && role != runfolder.Teacher && role != runfolder.Student:
			return fault.Inputf("--model %q: choose from teacher, student", *model)
		case *out == "":
			return fault.Inputf("--out is missing; name the file to write")
		}
		if summary, err := runfolder.Folder(args[0]).ReadSummary(); err == nil && summary.Link != nil {
			return fault.Inputf("export is for classifiers, and %s learnt embeddings; they are in its embeddings.parquet and embeddings.npy", args[0])
		}
		request := export.Request{Run: runfolder.Folder(args[0]), Role: role, Part: *part, Out: *out, Write: writeOut}
		return write(command.Context(), request, command.OutOrStdout())
	}
	return command
}
