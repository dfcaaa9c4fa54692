package table

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// File is one part of a table.
type File struct {
	Path string
	// keys and values are the columns that a partitioned table keeps in its folders' names: year=2024/part-0.parquet.
	keys, values []string
}

// Files lists the files that some paths name. A folder stands for the parts in it and below it, in their names' order.
func Files(paths []string) ([]File, error) {
	var files []File
	for _, path := range paths {
		found, err := filesAt(File{Path: path})
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fault.Inputf("%s is a folder without any part of a table; name a file, or a folder of parts", path)
		}
		files = append(files, found...)
	}
	seen := map[string]bool{}
	for _, file := range files {
		path, _ := filepath.Abs(file.Path)
		if seen[path] {
			return nil, fault.Inputf("%s is named twice, so its rows would count twice; name it once", file.Path)
		}
		seen[path] = true
	}
	return files, nil
}

// tableLogs mark folders that also keep the files of rows that were deleted or replaced.
var tableLogs = map[string]string{"_delta_log": "Delta Lake", ".hoodie": "Hudi"}

func filesAt(at File) ([]File, error) {
	info, err := os.Stat(at.Path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	if !info.IsDir() {
		return []File{at}, nil
	}
	entries, err := os.ReadDir(at.Path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	var names []string
	for _, entry := range entries {
		if system := tableLogs[entry.Name()]; system != "" {
			return nil, fault.Inputf("%s is a %s table, whose files include deleted rows; export its current rows as Parquet",
				at.Path, system)
		}
		if !besideParts.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(padNumbers(a), padNumbers(b)) })
	var files []File
	for _, name := range names {
		found, err := filesAt(at.child(name))
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// besideParts matches what Spark, Hadoop, desktops and people leave beside the parts.
var besideParts = regexp.MustCompile(`(?i)^[._]|^~\$|\.crc$|^readme\b|^thumbs\.db$|^desktop\.ini$|\$folder\$$`)

var digits = regexp.MustCompile(`[0-9]+`)

// padNumbers makes part.2 sort before part.10.
func padNumbers(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%020s", number) })
}

// hiveNull is how a folder's name spells a missing value.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

func (f File) child(name string) File {
	f.Path = filepath.Join(f.Path, name)
	key, value, keyed := strings.Cut(name, "=")
	if info, err := os.Stat(f.Path); err != nil || !info.IsDir() || !keyed {
		return f
	}
	if plain, err := url.PathUnescape(value); err == nil {
		value = plain
	}
	if value == hiveNull {
		value = ""
	}
	f.keys, f.values = append(slices.Clip(f.keys), key), append(slices.Clip(f.values), value)
	return f
}
