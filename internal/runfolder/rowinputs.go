package runfolder

import (
	"io"
	"strconv"
)

// RowInput is what a model of --task edge takes for one row of the edges.
type RowInput struct {
	Row int64     `parquet:"row"`
	X   []float32 `parquet:"x,list"`
	// Sources are the places, in this table, of the rows that send it messages.
	Sources []int32 `parquet:"sources,list"`
}

// WriteRowInputs writes them as Parquet. A row's id is its number.
func WriteRowInputs(w io.Writer, features [][]float32, sources [][]int32, id func(node int) string) error {
	return writeParquet(w, len(features), func(node int) RowInput {
		row, _ := strconv.ParseInt(id(node), 10, 64)
		return RowInput{row, features[node], sources[node]}
	})
}
