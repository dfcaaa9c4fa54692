package coordinator

import (
	"context"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/partition/metis"
)

// Partition loads the data and writes its parts to --out. It replaces an older
// partition there, but refuses a folder that holds anything else.
func Partition(ctx context.Context, c *config.Config, notes io.Writer) (parts *partition.Folder, err error) {
	if err := task.CheckUse(c.Task, "partition"); err != nil {
		return nil, err
	}
	dir := OutFolder(c, "parts")
	if entries, _ := os.ReadDir(dir); slices.ContainsFunc(entries, isForeign) {
		return nil, fault.Inputf("--out %s holds other files than a partition's; name a new folder", dir)
	}
	err = WithinBudget(c, notes, func() error {
		parts, err = loadAndCut(ctx, c, dir, notes)
		return err
	})
	return parts, err
}

func loadAndCut(ctx context.Context, c *config.Config, dir string, notes io.Writer) (*partition.Folder, error) {
	graph, err := Load(ctx, c, ToUninformative, notes)
	if err != nil {
		return nil, err
	}
	options, err := capacity.PartsFor(c, graph)
	if err != nil {
		return nil, err
	}
	return partition.Create(ctx, dir, graph, options, metis.Split)
}

// partitionFile matches what partition.Create writes, finished or not.
var partitionFile = regexp.MustCompile(`^\.?(partition\.json|nodes\.zst|part-\d+\.zst)\d*$`)

func isForeign(entry fs.DirEntry) bool { return !partitionFile.MatchString(entry.Name()) }
