package runfolder

import (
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
		if slices.Contains(records, filepath.Base(path)) && Folder(filepath.Dir(path)).begun() {
			return true
		}
	}
	return false
}
