package runfolder

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// The patterns of the files that Kerf keeps in a folder of each kind.
var (
	runRecords = []string{
		"config.yaml", "summary.json", "metrics.jsonl", "memory.jsonl", "predictions.csv", "tuning.csv", "report.html",
		"teacher.safetensors", "student.safetensors", "parts/*/teacher.safetensors", "parts/*/student.safetensors",
		"embeddings.parquet", "embeddings.npy", "embedding_ids.csv", "recommendations.csv", "partitions/every-edge/*",
		"partitions/partition.json", "partitions/*.zst", "checkpoints/*.ckpt", "logs/*.log", "logs/lock",
	}
	sweepRecords     = []string{"config.yaml", "sweep.jsonl", "sweep.csv", "report.html"}
	partitionRecords = []string{"partition.json", "nodes.zst", "part-*.zst"}
)

func (f Folder) recordPatterns() []string {
	switch {
	case f.IsSweep():
		return sweepRecords
	case f.begun() || exists(f.Config()) && f.Finished():
		return runRecords
	case exists(f.join("partition.json")):
		return partitionRecords
	}
	return nil
}

// Owner returns the run, sweep or partition folder of which a file is a record, or would be one if it were made.
// The path must be absolute, and its folders free of symbolic links.
func Owner(file string) (owner Folder, found bool) {
	below := filepath.Base(file)
	for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, below) // the patterns are well formed
			return matched
		}
		if slices.ContainsFunc(Folder(dir).recordPatterns(), matches) {
			return Folder(dir), true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
		below = path.Join(filepath.Base(dir), below)
	}
}

// Records lists the files that Kerf has written in a run, sweep or partition folder.
func (f Folder) Records() (paths []string) {
	for _, pattern := range f.recordPatterns() {
		names, _ := fs.Glob(os.DirFS(string(f)), pattern) // the patterns are well formed
		for _, name := range names {
			paths = append(paths, f.join(name))
		}
	}
	return paths
}
