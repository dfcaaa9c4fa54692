// Package outfile writes the file that --out names, unless that would destroy an input, a model or a run's record.
package outfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

// Guard knows what a command must not replace. Files are told apart by what they are, not by their names.
type Guard struct {
	// Inputs are the files and folders that the command reads.
	Inputs []string
	// Wrote reports whether a file looks like the command's own output, which it may replace even in an input folder.
	Wrote func(path string) bool
}

// Begins returns a test of whether a file's first bytes match a pattern.
func Begins(pattern *regexp.Regexp) func(path string) bool {
	return func(path string) bool {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		head, err := io.ReadAll(io.LimitReader(file, 256))
		return err == nil && pattern.Match(head)
	}
}

// Check refuses a path that must not be written. An empty one stands for standard output.
func (g Guard) Check(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Stat(path)
	exists := err == nil
	switch {
	case exists && file.IsDir():
		return fault.Inputf("--out %s is a folder; name a file", path)
	case exists && !file.Mode().IsRegular():
		return nil
	}
	for _, name := range []string{inRealFolder(path), Resolve(path)} {
		// A report is the one record that a command draws again.
		if owner, found := runfolder.Owner(name); found && (name != owner.Report() || !g.Wrote(name)) {
			return fault.Inputf("--out %s is one of the files that Kerf keeps in %s; name another file", path, owner)
		}
	}
	if !exists {
		return nil
	}
	for _, input := range g.Inputs {
		if err := g.checkInput(path, file, input); err != nil {
			return err
		}
	}
	if filepath.Ext(Resolve(path)) == ".safetensors" {
		if model, err := models.Load(path); err == nil && !model.Int8 {
			return fault.Inputf("--out %s is a trained model; name another file", path)
		}
	}
	return nil
}

// checkInput refuses a file that is the input, lies in it, or is a hard link to a record of the input's run.
func (g Guard) checkInput(path string, file fs.FileInfo, input string) error {
	found, err := os.Stat(input)
	switch {
	case err != nil:
		return nil //nolint:nilerr // whatever reads the input reports it
	case os.SameFile(file, found):
		return fault.Inputf("--out %s is one of the inputs, %s; name another file", path, input)
	case found.IsDir() && !g.Wrote(path) && holds(input, file, nil):
		return fault.Inputf("--out %s is one of the inputs, in the folder %s; name another file", path, input)
	}
	owner, isRecord := runfolder.Owner(Resolve(input))
	if !isRecord {
		return nil
	}
	for _, record := range owner.Records() {
		if holds(record, file, nil) && (record != owner.Report() || !g.Wrote(path)) {
			return fault.Inputf("--out %s is one of the files that Kerf keeps in %s; name another file", path, owner)
		}
	}
	return nil
}

// holds reports whether path is the file, or a folder with it below. above keeps links from leading in circles.
func holds(path string, file fs.FileInfo, above []fs.FileInfo) bool {
	found, err := os.Stat(path)
	if err != nil || !found.IsDir() {
		return err == nil && os.SameFile(found, file)
	}
	if slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, found) }) {
		return false
	}
	entries, _ := os.ReadDir(path) // what cannot be listed cannot be read as an input either
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return holds(path+string(filepath.Separator)+entry.Name(), file, append(above, found))
	})
}

// Resolve returns the absolute path of the file that a path leads to, or would make.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return inRealFolder(path)
}

// inRealFolder resolves all of a path but its last name. Cleaning it first would misread ".." after a link.
func inRealFolder(path string) string {
	dir, name := filepath.Split(path)
	if here, err := os.Getwd(); err == nil && !filepath.IsAbs(dir) {
		dir = here + string(filepath.Separator) + dir
	}
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return path
	}
	return filepath.Join(target, name)
}

// Write checks a path, and replaces whole the file that it leads to. A device or a pipe is written to as it is.
func (g Guard) Write(path string, write func(io.Writer) error) error {
	if err := g.Check(path); err != nil {
		return err
	}
	found, err := os.Stat(path)
	if err == nil && !found.Mode().IsRegular() {
		err = writeDirectly(path, write)
	} else {
		err = runfolder.WriteFile(Resolve(path), write)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return fault.Inputf("--out: %w", err)
	}
	return err
}

func writeDirectly(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
