package runfolder

import (
	"os"
	"path/filepath"
	"slices"
)

// records names what a run has written that only training again could bring back.
var records = []string{
	"config.yaml", "summary.json", "metrics.jsonl", "memory.jsonl", "predictions.csv", "teacher.safetensors", "student.safetensors",
	"embeddings.parquet", "embeddings.npy", "embedding_ids.csv", "parts", "partitions", "checkpoints", "logs",
}

// IsRecord reports whether a file is part of some run's record, which no export may replace.
func IsRecord(path string) bool {
	path, _ = filepath.Abs(path)
	path, err := filepath.EvalSymlinks(path)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if run := Folder(filepath.Dir(path)); slices.Contains(records, filepath.Base(path)) && exists(run.Config()) && exists(run.Checkpoints()) {
			return true
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
