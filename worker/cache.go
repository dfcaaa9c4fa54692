package worker

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gofrs/flock"
)

// cached matches a part file in the cache, and one that is still being fetched.
var cached = regexp.MustCompile(`^([0-9a-f]{64}\.part|\.[0-9a-f]{64}\.part[0-9]+)$`)

// holdCache keeps the cache whole until release, since an engine may read its
// parts at any time. Several commands may hold one cache; the first prunes it
// before its run, and the last after.
func holdCache(options JoinOptions) (release func()) {
	lock := flock.New(filepath.Join(options.CacheDir, ".lock"))
	complain := func(err error) {
		if err != nil {
			options.Log.Warn("the cache is not pruned: " + err.Error())
		}
	}
	pruneIfFree := func() error {
		if free, err := lock.TryLock(); !free {
			return err
		}
		return errors.Join(prune(options.CacheDir, options.CacheBytes), lock.Unlock())
	}
	complain(errors.Join(pruneIfFree(), lock.RLock()))
	return func() { complain(errors.Join(lock.Unlock(), pruneIfFree())) }
}

// prune keeps the most recently used parts that fit in limit bytes, and removes
// what killed workers left half fetched.
func prune(folder string, limit int64) error {
	entries, err := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && cached.MatchString(file.Name()) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if file.Name()[0] != '.' && file.Size() <= limit {
			limit -= file.Size()
		} else {
			err = errors.Join(err, os.Remove(filepath.Join(folder, file.Name())))
		}
	}
	return err
}
