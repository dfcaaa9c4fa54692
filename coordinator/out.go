package coordinator

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kerf-gnn/kerf/coordinator/config"
)

// OutFolder returns --out, or else a new name of the form runs/DATA-KIND-TIME.
func OutFolder(c *config.Config, kind string) string {
	if c.Out != "" {
		return c.Out
	}
	stem := filepath.Join("runs", strings.TrimSuffix(DataName(c)+"-"+kind, "-")+time.Now().Format("-20060102-150405"))
	for path, count := stem, 2; ; path, count = fmt.Sprint(stem, "-", count), count+1 {
		if _, err := os.Stat(path); err != nil {
			return path
		}
	}
}

// DataName returns a word for the data, to name a folder with.
func DataName(c *config.Config) string {
	for _, path := range []string{c.Data.Dataset, c.Data.Nodes, c.Data.Edges, c.Data.Target, c.TeacherRun, c.Partitions} {
		if stem, _, _ := strings.Cut(filepath.Base(path), "."); stem != "" {
			return stem
		}
	}
	return "demo"
}

// empty removes what a folder holds, and the folder unless it is in use.
func empty(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
	}
	_ = os.Remove(folder) // a mount point or a working directory stays
	return err
}
