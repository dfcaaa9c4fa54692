package table

import (
	"encoding/json"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// pandasIndex is the named index of a data frame. Parquet holds it as the last
// column or, if it counts in even steps, only as this note in the metadata.
type pandasIndex struct {
	Name        string
	Start, Step int64
}

// counted reports whether the file has no column for the index.
func (i pandasIndex) counted() bool { return i.Step != 0 }

// pandasIndexOf returns the zero value unless a file has one index, with a name.
func pandasIndexOf(file *parquet.File) (index pandasIndex) {
	var frame struct {
		Indices []json.RawMessage `json:"index_columns"`
	}
	text, _ := file.Lookup("pandas")
	if json.Unmarshal([]byte(text), &frame) != nil || len(frame.Indices) != 1 {
		return pandasIndex{}
	}
	read := json.Unmarshal(frame.Indices[0], &index.Name) == nil || json.Unmarshal(frame.Indices[0], &index) == nil
	if !read || index.Name == "" || strings.HasPrefix(index.Name, "__index_level_") {
		return pandasIndex{}
	}
	if _, stored := file.Schema().Lookup(index.Name); stored == index.counted() {
		return pandasIndex{} // the note is stale, or the index repeats a column
	}
	return index
}
