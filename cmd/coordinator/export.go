package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerf-gnn/kerf/coordinator/output/export"
	"github.com/kerf-gnn/kerf/coordinator/output/graphfile"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
)

// exporter writes a finished run in one format.
type exporter func(ctx context.Context, request export.Request, stdout io.Writer) error

// exporters holds the values of --format.
var exporters = map[string]exporter{
	"gexf": exportGraph(graphfile.GEXF),
	"gml":  exportGraph(graphfile.GML),
	"onnx": export.ONNX,
	"int8": export.Int8,

	"parquet": export.Parquet,
}

func exportGraph(format graphfile.Format) exporter {
	return func(ctx context.Context, r export.Request, stdout io.Writer) error {
		if r.Part >= 0 {
			return fault.Inputf("--part chooses a model, and %s is the whole graph; leave the flag out", format)
		}
		var columns *dataset.NodeColumns
		var unread error
		if format == graphfile.GEXF {
			columns, unread = graphfile.ReadColumns(ctx, r.Run)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := r.Write(r.Out, func(w io.Writer) error { return graphfile.Write(w, r.Run, format, r.Role, columns) }); err != nil {
			return err
		}
		content := ""
		if unread != nil {
			content = fmt.Sprintf(", without the nodes' own columns: %v", unread)
		} else if columns != nil {
			content = ", with the columns of " + columns.Path
		}
		_, err := fmt.Fprintf(stdout, "Wrote %s%s\n", r.Out, content)
		return err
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
	format := flags.String("format", "", "the `FORMAT`: gexf (for Gephi) or gml, the graph with its predictions; "+
		"onnx, the model; int8, the model with a byte a weight; parquet, the predictions or recommendations")
	model := flags.String("model", "", "the `MODEL` to use, teacher or student (default the last one trained)")
	cli.Complete(command, "format", formats...)
	cli.Complete(command, "model", string(runfolder.Teacher), string(runfolder.Student))
	part := flags.Int("part", -1, "in an isolated run, write the model of part `N`")
	flags.Lookup("part").DefValue = "0" // which the help leaves out
	out := flags.String("out", "", "the `FILE` to write")
	command.RunE = func(_ *cobra.Command, args []string) error {
		write, role := exporters[strings.ToLower(*format)], runfolder.Phase(strings.ToLower(*model))
		switch {
		case *format == "":
			return fault.Inputf("--format is missing; choose from %s", strings.Join(formats, ", "))
		case write == nil:
			return fault.Inputf("--format %q: choose from %s", *format, strings.Join(formats, ", "))
		case role != "" && role != runfolder.Teacher && role != runfolder.Student:
			return fault.Inputf("--model %q: choose from teacher, student", *model)
		case *out == "":
			return fault.Inputf("--out is missing; name the file to write")
		}
		run := runfolder.Folder(args[0])
		summary, err := run.ReadSummary()
		if err != nil {
			return err
		}
		use := "export --format " + strings.ToLower(*format)
		if err := cmp.Or(task.CheckUse(summary.Task, "export"), task.CheckUse(summary.Task, use)); err != nil {
			return err
		}
		request := export.Request{Run: run, Role: role, Part: *part, Out: *out, Write: writer(exportEndings, run)}
		return write(command.Context(), request, command.OutOrStdout())
	}
	return command
}
