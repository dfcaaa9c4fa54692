package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/kerf-gnn/kerf/internal/scratch"
)

// needsStaging reports whether a file's leaves, read side by side, would take too much of the memory budget.
// The library holds a dictionary and a page of each, and writers keep both near a mebibyte.
func needsStaging(file *parquet.File) bool {
	const leafBytes, shareOfBudget = 2 << 20, 8
	var most int64
	for _, group := range file.Metadata().RowGroups {
		var held int64
		for i := range group.Columns {
			held += min(group.Columns[i].MetaData.TotalUncompressedSize, leafBytes)
		}
		most = max(most, held)
	}
	if scratch.Budget() == 0 || most <= scratch.Budget()/shareOfBudget {
		return false
	}
	_, err := scratch.Folder()
	return err == nil
}

// stagingError is a fault of the scratch file, for which the Parquet file is not to blame.
type stagingError struct{ error }

func (e stagingError) Unwrap() error { return e.error }

// stage is a scratch file into which leaves are decoded, one chunk at a time. A record of it is a value's
// repetition level, its definition level, its length plus one as a varint (0 for null), and its bytes.
type stage struct {
	file *scratch.File
	size int64
}

// add decodes a chunk, and returns its records.
func (s *stage) add(chunk parquet.ColumnChunk) (*io.SectionReader, error) {
	const flushBytes = 1 << 18
	reader, start := parquet.NewColumnChunkValueReader(chunk), s.size
	defer reader.Close()
	var values [128]parquet.Value
	var records, content []byte
	for {
		count, readErr := reader.ReadValues(values[:])
		ended := readErr == io.EOF //nolint:errorlint // a wrapped EOF is a file cut short
		if readErr != nil && !ended {
			return nil, readErr
		}
		for i := range values[:count] {
			value := &values[i]
			records = append(records, byte(value.RepetitionLevel()), byte(value.DefinitionLevel()))
			if value.IsNull() {
				records = append(records, 0)
				continue
			}
			content = value.AppendBytes(content[:0])
			records = append(binary.AppendUvarint(records, uint64(len(content))+1), content...)
		}
		if len(records) < flushBytes && !ended {
			continue
		}
		if err := s.write(records); err != nil {
			return nil, stagingError{err}
		}
		if ended {
			return io.NewSectionReader(s.file, start, s.size-start), nil
		}
		records = records[:0]
	}
}

func (s *stage) write(records []byte) (err error) {
	if s.file == nil {
		if s.file, err = scratch.Create(0); err != nil {
			return err
		}
	}
	s.size += int64(len(records))
	if err := s.file.Grow(s.size); err != nil {
		return err
	}
	_, err = s.file.Write(records)
	return err
}

func (s *stage) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

// stagedLeaf reads a leaf's values by way of a stage, and so holds only a small buffer between two reads.
type stagedLeaf struct {
	stage   *stage
	kind    parquet.Kind
	chunks  []parquet.ColumnChunk // those that are not staged yet
	records *bufio.Reader
	content []byte // of the last values
}

func newStagedLeaf(s *stage, groups []parquet.RowGroup, leaf int) *stagedLeaf {
	const bufferBytes = 1 << 13
	l := &stagedLeaf{stage: s, records: bufio.NewReaderSize(io.MultiReader(), bufferBytes)}
	for _, group := range groups {
		l.chunks = append(l.chunks, group.ColumnChunks()[leaf])
	}
	l.kind = l.chunks[0].Type().Kind()
	return l
}

// ReadValues returns values whose bytes last until the next call.
func (l *stagedLeaf) ReadValues(values []parquet.Value) (count int, _ error) {
	l.content = l.content[:0]
	for count < len(values) {
		err := l.readValue(&values[count])
		switch {
		case err == nil:
			count++
		case !errors.Is(err, io.EOF):
			return 0, stagingError{fmt.Errorf("reading a scratch file: %w", err)}
		case count > 0:
			return count, nil
		case len(l.chunks) == 0:
			return 0, io.EOF
		default:
			records, err := l.stage.add(l.chunks[0])
			if err != nil {
				return 0, err
			}
			l.chunks = l.chunks[1:]
			l.records.Reset(records)
		}
	}
	return count, nil
}

func (l *stagedLeaf) readValue(value *parquet.Value) error {
	levels, err := l.records.Peek(2)
	if err != nil {
		return err
	}
	repetition, definition := int(levels[0]), int(levels[1])
	_, _ = l.records.Discard(2) // they are in the buffer
	length, err := binary.ReadUvarint(l.records)
	*value = parquet.Value{}
	if err == nil && length > 0 {
		start := len(l.content)
		l.content = append(l.content, make([]byte, length-1)...)
		_, err = io.ReadFull(l.records, l.content[start:])
		*value = l.kind.Value(l.content[start:])
	}
	*value = value.Level(repetition, definition, 0)
	return err
}
