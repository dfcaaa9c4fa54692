package scratch

import (
	"bufio"
	"fmt"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// List collects pieces whose total is not known ahead. It holds them as they are while the
// budget has room, and from then on all of them in one file. The zero value is empty.
type List[T Number] struct {
	pieces  [][]T // those that are not in the file
	lengths []int // of all
	count   int
	checked int // the count at which the budget was last asked
	file    *File
}

// InFile reports whether the list has gone to its file.
func (l *List[T]) InFile() bool { return l.file != nil }

// Append takes over a piece.
func (l *List[T]) Append(piece []T) error {
	l.pieces, l.lengths = append(l.pieces, piece), append(l.lengths, len(piece))
	l.count += len(piece)
	if sizeOf[T](l.count-l.checked) <= smallBytes {
		return nil
	}
	l.checked = l.count
	if l.file == nil && heapHasRoom(0) {
		return nil
	}
	return l.spill()
}

func (l *List[T]) spill() (err error) {
	if l.file == nil {
		if l.file, err = Create(0); err != nil {
			return err
		}
	}
	if err := l.file.Grow(sizeOf[T](l.count)); err != nil {
		return err
	}
	const bufferBytes = 1 << 18
	out := bufio.NewWriterSize(l.file, bufferBytes)
	for _, piece := range l.pieces {
		_, _ = out.Write(pages.Bytes(piece)) // Flush reports its error
	}
	l.pieces = nil
	if err := out.Flush(); err != nil {
		return fmt.Errorf("writing a scratch file: %w", err)
	}
	return nil
}

// Join empties the list, and returns its values as one array, as of Make, or nil if there are none.
func (l *List[T]) Join() ([]T, error) {
	defer l.Discard()
	if l.count == 0 {
		return nil, nil
	}
	if l.file != nil || !Fits(sizeOf[T](l.count)) {
		if err := l.spill(); err != nil {
			return nil, err
		}
		return mapArray[T](l.file, l.count)
	}
	joined := pages.Make[T](l.count)[:0]
	for _, piece := range l.pieces {
		joined = append(joined, piece...)
	}
	return joined, nil
}

// Pieces empties the list, and returns what was appended without a copy. Free takes the pieces together.
func (l *List[T]) Pieces() ([][]T, error) {
	defer l.Discard()
	if l.file == nil {
		return l.pieces, nil
	}
	if err := l.spill(); err != nil {
		return nil, err
	}
	joined, err := mapArray[T](l.file, l.count)
	if err != nil {
		return nil, err
	}
	pieces := make([][]T, len(l.lengths))
	for i, length := range l.lengths {
		pieces[i], joined = joined[:length:length], joined[length:]
	}
	return pieces, nil
}

// Discard empties the list.
func (l *List[T]) Discard() {
	if l.file != nil {
		l.file.Close()
	}
	*l = List[T]{}
}
