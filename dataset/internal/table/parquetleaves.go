package table

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
)

const (
	// firstBatch is the number of rows in the first block. Later ones take as many as have about batchValues.
	firstBatch  = 512
	batchValues = 1 << 14
	// leastBatch keeps a wide table's blocks from being mostly overhead.
	leastBatch = 64
)

// leafBatch is some rows of a Parquet file, column by column.
type leafBatch struct {
	rows   int
	leaves [][]parquet.Value
	text   []byte // room for their cells
}

// leafReaders reads all leaves of a file side by side. It never seeks, since the library
// would then skip a dictionary, and later load it without testing its checksum.
type leafReaders struct {
	leaves []leafReader
	rows   int // of the next batch
	spare  sync.Pool
	open   []io.Closer
}

func newLeafReaders(file *parquet.File) *leafReaders {
	r := &leafReaders{rows: firstBatch}
	filled := slices.DeleteFunc(slices.Clone(file.RowGroups()), func(group parquet.RowGroup) bool { return group.NumRows() == 0 })
	if len(filled) == 0 {
		return r
	}
	var staging *stage
	if needsStaging(file) {
		staging = &stage{}
		r.open = append(r.open, staging)
	}
	for index, chunk := range parquet.MultiRowGroup(filled...).ColumnChunks() {
		kind := chunk.Type().Kind()
		leaf := leafReader{borrows: kind == parquet.ByteArray || kind == parquet.FixedLenByteArray || kind == parquet.Int96}
		if staging != nil {
			leaf.values = newStagedLeaf(staging, filled, index)
		} else {
			direct := parquet.NewColumnChunkValueReader(chunk)
			leaf.values, r.open = direct, append(r.open, direct)
		}
		r.leaves = append(r.leaves, leaf)
	}
	return r
}

// read returns the next rows, or io.EOF.
func (r *leafReaders) read() (*leafBatch, error) {
	batch, reused := r.spare.Get().(*leafBatch)
	if !reused {
		batch = &leafBatch{leaves: make([][]parquet.Value, len(r.leaves))}
	}
	values := 0
	for i := range r.leaves {
		rows, err := r.leaves[i].read(&batch.leaves[i], r.rows)
		if err != nil {
			return nil, err
		}
		if i > 0 && rows != batch.rows {
			return nil, errors.New("its columns differ in length")
		}
		batch.rows, values = rows, values+len(batch.leaves[i])
	}
	if batch.rows == 0 {
		return nil, io.EOF
	}
	r.rows = max(batchValues/(values/batch.rows), leastBatch)
	return batch, nil
}

func (r *leafReaders) reuse(batch *leafBatch) { r.spare.Put(batch) }

func (r *leafReaders) Close() (err error) {
	for _, closer := range r.open {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// leafReader cuts the values of one leaf into rows.
type leafReader struct {
	values  parquet.ValueReader
	borrows bool // its values point into a page, which the library reuses
	buffer  [128]parquet.Value
	pending []parquet.Value
}

// read overwrites out with the values of up to so many rows, and counts those.
func (l *leafReader) read(out *[]parquet.Value, most int) (rows int, _ error) {
	*out = (*out)[:0]
	for {
		if len(l.pending) == 0 {
			count, err := l.values.ReadValues(l.buffer[:])
			if count == 0 && err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
				return rows, nil
			} else if count == 0 {
				return rows, err
			}
			l.pending = l.buffer[:count]
		}
		taken := 0
		for ; taken < len(l.pending); taken++ {
			value := &l.pending[taken]
			if value.RepetitionLevel() == 0 {
				if rows == most {
					break
				}
				rows++
			}
			if l.borrows {
				*value = value.Clone()
			}
		}
		*out, l.pending = append(*out, l.pending[:taken]...), l.pending[taken:]
		if len(l.pending) > 0 {
			return rows, nil
		}
	}
}
