package table

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// MaxTables bounds the search for foreign keys, which compares columns with every table.
const MaxTables = 500

// Named is one of several tables: a file, or a folder of parts.
type Named struct{ Name, Path string }

var (
	extensions = regexp.MustCompile(`(?i)(\.(csv|tsv|psv|tab|tbl|dat|txt|parquet|parq|pq|snappy|gz|gzip|zst|zstd))+$`)
	// aboutTables matches the names of files that describe a database, or are archives of it.
	aboutTables = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|changelog|notes|requirements|md5sums?|sha\d*sums?)\.txt$|\.(tar|sql|json|jsonl|ndjson|xml)\.`)
	// partName is how Spark, Dask, DuckDB and Hive name the parts of one table.
	partName = regexp.MustCompile(`(?i)^(part|chunk|data|shard)([-_.]?\d|\.)|^[\d_-]+\.|=`)
)

// ListTables finds the tables at some paths, in their names' order, and the files beside them that are none.
// A folder holds tables, unless its files are named as the parts of one.
func ListTables(paths []string) (tables []Named, others []string, err error) {
	var l lister
	for _, path := range paths {
		before := len(l.tables)
		if err := l.visit(path, true); err != nil {
			return nil, nil, err
		}
		if len(l.tables) == before {
			return nil, nil, fault.Inputf("%s has no table; name a folder of CSV, TSV or Parquet files, or one such file", path)
		}
	}
	if len(l.tables) > MaxTables {
		return nil, nil, fault.Inputf("--tables names %d tables, more than the limit of %d; if they are parts of one, "+
			"put them in a folder of its name as part-1, part-2 and so on", len(l.tables), MaxTables)
	}
	slices.SortStableFunc(l.tables, func(a, b Named) int {
		return cmp.Or(strings.Compare(Fold(a.Name), Fold(b.Name)), strings.Compare(a.Name, b.Name))
	})
	for i := 1; i < len(l.tables); i++ {
		if a, b := l.tables[i-1], l.tables[i]; Fold(a.Name) == Fold(b.Name) {
			return nil, nil, fault.Inputf("%s and %s would both be the table %q; name only one or, if they are parts of it, "+
				"put them in a folder of that name as part-1, part-2 and so on", a.Path, b.Path, a.Name)
		}
	}
	return l.tables, l.others, nil
}

type lister struct {
	tables []Named
	others []string
}

// visit takes a path that the user has named for a table, whatever its extension.
func (l *lister) visit(path string, named bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return fault.Inputf("%w", err)
	}
	if !info.IsDir() {
		if name := info.Name(); named || extensions.MatchString(name) && !aboutTables.MatchString(name) {
			l.add(path)
		} else {
			l.others = append(l.others, path)
		}
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return fault.Inputf("%w", err)
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return besideParts.MatchString(entry.Name()) })
	if areParts(entries, named) {
		l.add(path)
		return nil
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if isOutput(child) {
			continue
		}
		if err := l.visit(child, false); err != nil {
			return err
		}
	}
	return nil
}

// isOutput reports whether a path is a folder that Kerf wrote, whose predictions must not come back as a table.
func isOutput(path string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	}
	return has("config.yaml") && (has("summary.json") || has("logs") || has("metrics.jsonl")) || has("sweep.json")
}

func (l *lister) add(path string) {
	whole, _ := filepath.Abs(path) // so that "." has a name
	name := filepath.Base(whole)
	if bare := extensions.ReplaceAllString(name, ""); bare != name {
		name = bare
	} else {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	l.tables = append(l.tables, Named{cmp.Or(name, filepath.Base(whole)), path})
}

// areParts also takes sales_2023 and sales_2024 for parts, but not in a folder that the user has named, where table1
// and table2 are more likely.
func areParts(entries []os.DirEntry, named bool) bool {
	stems, usual := map[string]bool{}, true
	for _, entry := range entries {
		stems[digits.ReplaceAllString(entry.Name(), "")] = true
		usual = usual && partName.MatchString(entry.Name()) && (entry.IsDir() || !aboutTables.MatchString(entry.Name()))
	}
	alike := !named && len(entries) > 1 && len(stems) == 1 && extensions.MatchString(entries[0].Name())
	return len(entries) > 0 && usual || alike
}
