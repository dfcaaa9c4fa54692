package spreadsheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// ownKey is in the metadata of the Parquet files that are written here.
const ownKey = "kerf.table"

// IsOwnParquet reports whether ToParquet wrote a file.
func IsOwnParquet(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd) // what cannot seek is no Parquet either
	table, err := parquet.OpenFile(file, size)
	if err != nil {
		return false
	}
	_, own := table.Lookup(ownKey)
	return own
}

// isFigure reports whether a column of Kerf's tables holds numbers. amounts says that the labels are such.
func isFigure(column string, amounts bool) bool {
	return slices.Contains([]string{"confidence", "score", "low", "high", "effect"}, column) ||
		strings.HasPrefix(column, "p_") || strings.HasPrefix(column, "logit_") ||
		amounts && slices.Contains([]string{"prediction", "label", "teacher", "student"}, column)
}

// cellType is what all of a column's cells so far can be stored as.
type cellType struct{ figure, whole, truth, seen bool }

// note keeps 007 and 1e3 as text, since a number would not give them back.
func (t *cellType) note(cell string) {
	if cell == "" || t.figure {
		return
	}
	t.seen = true
	t.truth = t.truth && (strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false"))
	if t.whole {
		number, err := strconv.ParseInt(cell, 10, 64)
		t.whole = err == nil && strconv.FormatInt(number, 10) == cell
	}
}

func (t cellType) stored() format.Type {
	switch {
	case t.figure:
		return format.Double
	case t.seen && t.whole:
		return format.Int64
	case t.seen && t.truth:
		return format.Boolean
	}
	return format.ByteArray
}

// ToParquet writes one of Kerf's CSV tables as Parquet. Ids and classes become whole numbers or booleans if all are
// such, so that they join the user's tables. An empty cell is null. amounts says that the labels are numbers.
func ToParquet(w io.Writer, table io.ReadSeeker, amounts bool) error {
	var header []string
	var types []cellType
	err := eachRecord(table, func(names []string) {
		header = slices.Clone(names)
		for _, name := range names {
			types = append(types, cellType{figure: isFigure(name, amounts), whole: true, truth: true})
		}
	}, func(record []string) error {
		for i, cell := range record {
			types[i].note(cell)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var kinds []format.Type
	for _, t := range types {
		kinds = append(kinds, t.stored())
	}
	out := newParquetWriter(w, header, kinds)
	if err := eachRecord(table, func([]string) {}, out.write); err != nil {
		return err
	}
	return out.close()
}

func eachRecord(table io.ReadSeeker, header func([]string), visit func([]string) error) error {
	if _, err := table.Seek(0, io.SeekStart); err != nil {
		return err
	}
	reader := csv.NewReader(bufio.NewReaderSize(table, 1<<16))
	reader.ReuseRecord = true
	record, err := reader.Read()
	if err != nil {
		return err
	}
	header(record)
	for err == nil {
		if record, err = reader.Read(); err == nil {
			err = visit(record)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
