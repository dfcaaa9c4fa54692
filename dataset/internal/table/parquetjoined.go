package table

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// parquetSeam is the highest byte of a footer's length, the end of its file, and the start of the next.
const parquetSeam = "\x00PAR1PAR1"

// refuseJoined finds Parquet files that were joined end to end. The footer then describes only the last, as if it
// stood alone, so it leaves at least as many bytes unexplained as precede that file. The seam is among the first that many.
func (t *Table) refuseJoined(file io.ReaderAt, content *parquet.File) error {
	var footerLength [4]byte
	if _, err := file.ReadAt(footerLength[:], content.Size()-8); err != nil {
		return err
	}
	described := int64(len("PAR1"))
	for _, group := range content.Metadata().RowGroups {
		for i := range group.Columns {
			described += max(0, group.Columns[i].MetaData.TotalCompressedSize)
		}
	}
	unexplained := min(content.Size()-8-int64(binary.LittleEndian.Uint32(footerLength[:]))-described, content.Size())

	const windowBytes, overlap = 1 << 16, 16
	window := make([]byte, windowBytes+overlap)
	for end := unexplained; end > 0; end -= windowBytes {
		start := max(0, end-windowBytes)
		count, err := file.ReadAt(window[:end-start+overlap], start)
		if err != nil && err != io.EOF {
			return err
		}
		for _, before := range bytes.SplitAfter(window[:count], []byte(parquetSeam)) {
			// A cell that spells the seam follows its own length, which is less than any footer's.
			if at := len(before) - len(parquetSeam) - 3; at >= 0 && bytes.HasSuffix(before, []byte(parquetSeam)) &&
				binary.LittleEndian.Uint32(before[at:]) > uint32(len(parquetSeam)) {
				return fault.Inputf("%s is several Parquet files joined end to end, as by cat, of which only one could be read; "+
					"pass their folder instead, or repeat the flag for each", t.Path)
			}
		}
	}
	return nil
}
