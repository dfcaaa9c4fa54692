package arrays

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"

	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// File is an open file whose first bytes have told its format.
type File struct {
	Path   string
	Size   int64
	Format format.Format
	File   *os.File
	Text   *bufio.Reader // decompressed and decoded, from the start
	stream io.Closer
}

// Open takes text without a byte order mark to be in textEncoding, or else UTF-8.
func Open(path, textEncoding string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	raw := bufio.NewReaderSize(file, format.HeadBytes)
	binary := peekFormat(raw)
	stream, err := table.Text(path, raw, textEncoding)
	if err != nil {
		file.Close()
		return nil, err
	}
	in := &File{Path: path, Size: info.Size(), File: file, Text: bufio.NewReaderSize(stream, format.HeadBytes), stream: stream}
	in.Format = cmp.Or(binary, peekFormat(in.Text))
	return in, nil
}

func peekFormat(content *bufio.Reader) format.Format {
	head, _ := content.Peek(format.HeadBytes) // whoever reads on meets the error again
	return format.Of(head)
}

// Close releases the file.
func (in *File) Close() {
	in.stream.Close()
	in.File.Close()
}

// IsRegular tells a file from a folder, and from a pipe, which cannot be opened twice.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Matrix returns nil if the file is not a sparse matrix.
func (in *File) Matrix(ctx context.Context) (*Sparse, error) {
	if in.Format == format.MatrixMarket {
		return readMatrixMarket(ctx, in.Path, in.Text)
	}
	if in.Format != format.NPZ {
		return nil, nil
	}
	zipped, err := npy.OpenZip(in.Path, in.File, in.Size)
	if err != nil {
		return nil, err
	}
	if archive := npy.NewArchive(in.Path, zipped); holdsSciPy(archive) {
		return readSciPy(archive)
	}
	return nil, nil
}

// Features returns nil for a file that is no matrix. Of all the nodes, some are done in earlier files.
func (in *File) Features(ctx context.Context, nodes, done int) (*graph.Features, error) {
	if in.Format == format.NPY {
		a := npy.Open(in.Path, io.NewSectionReader(in.File, 0, in.Size), in.Size)
		if rows, cols, err := a.Matrix(); err != nil || rows > nodes-done || cols == 0 {
			return nil, a.WrongShape("[%d, features], a row for each node", nodes-done)
		}
		matrix, err := ReadDense(ctx, a)
		return &matrix, err
	}
	sparse, err := in.Matrix(ctx)
	if err != nil || sparse == nil {
		return nil, err
	}
	if sparse.Rows > nodes-done {
		return nil, ErrRowCount(in.Path, done+sparse.Rows, nodes)
	}
	matrix, err := sparse.features()
	return &matrix, err
}

// ErrRowCount refuses features that have not a row for each node.
func ErrRowCount(path string, rows, nodes int) error {
	return fault.Inputf("%s has %d rows; it should have one for each of the %d nodes", path, rows, nodes)
}
