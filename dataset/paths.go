package dataset

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Paths lists the files and folders that Load may read, so that a command can keep from writing over them.
func (o *Options) Paths() []string {
	source := o.Dataset
	if named, isNamed := findBenchmark(source); isNamed {
		folder, _ := o.dataFolder() // without one, nothing is read
		source, _ = named.locate(folder)
	}
	if strings.HasPrefix(filepath.Base(source), "ind.") { // a Planetoid file stands for those beside it
		source = filepath.Dir(source)
	}
	paths := slices.Concat([]string{source}, o.nodePaths(), o.edgePaths(), o.featurePaths())
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// dataFolder returns the folder of the named data sets.
func (o *Options) dataFolder() (string, error) {
	if o.DataDir != "" {
		return o.DataDir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fault.Inputf("%w; pass --data-dir", err)
	}
	return filepath.Join(cache, "kerf"), nil
}
