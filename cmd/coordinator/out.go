package main

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/cmd/internal/outfile"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
)

// The endings of the files that each command may replace. Any other could be the user's data.
var (
	reportEndings = []string{".html", ".png", ".svg"}
	exportEndings = []string{".gexf", ".gml", ".onnx", ".onnx.json", ".onnx.parquet", ".safetensors"}
)

// writer returns what writes a file about some runs, at a path of the user's choosing.
func writer(endings []string, runs ...runfolder.Folder) func(path string, write func(io.Writer) error) error {
	guard := outfile.Guard{Wrote: func(path string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) }) ||
			spreadsheet.IsOwnParquet(path)
	}}
	for _, run := range runs {
		data, _ := config.DataOf(run.Config()) // settings that can no longer be read name no files
		guard.Inputs = slices.Concat(guard.Inputs, []string{run.Config()}, data.Paths())
	}
	return func(path string, write func(io.Writer) error) error {
		if err := guard.Check(path); err != nil {
			return err
		}
		found, err := os.Stat(path)
		if err == nil && (!found.Mode().IsRegular() || !guard.Wrote(outfile.Resolve(path))) {
			return fault.Inputf("%s exists and is not a file named like this command's output, so it is left as it is; "+
				"name another file with --out", path)
		}
		return guard.Write(path, write)
	}
}
