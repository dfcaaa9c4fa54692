package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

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
