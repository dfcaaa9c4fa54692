package dataset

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
)

// inputFile is an open file whose first bytes have told its format.
type inputFile struct {
	path   string
	size   int64
	format format.Format
	file   *os.File
	text   *bufio.Reader // decompressed and decoded, from the start
	stream io.Closer
}

func openInput(path string, o *Options) (*inputFile, error) {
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
	stream, err := table.Text(path, raw, o.TextEncoding)
	if err != nil {
		file.Close()
		return nil, err
	}
	in := &inputFile{path: path, size: info.Size(), file: file, text: bufio.NewReaderSize(stream, format.HeadBytes), stream: stream}
	in.format = cmp.Or(binary, peekFormat(in.text))
	return in, nil
}

func peekFormat(content *bufio.Reader) format.Format {
	head, _ := content.Peek(format.HeadBytes) // whoever reads on meets the error again
	return format.Of(head)
}

func (in *inputFile) close() {
	in.stream.Close()
	in.file.Close()
}

// isRegular tells a file from a folder, and from a pipe, which cannot be opened twice.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// matrix returns nil if the file is not a sparse matrix.
func (in *inputFile) matrix(ctx context.Context) (*sparseMatrix, error) {
	if in.format == format.MatrixMarket {
		return readMatrixMarket(ctx, in.path, in.text)
	}
	if in.format != format.NPZ {
		return nil, nil
	}
	zipped, err := npy.OpenZip(in.path, in.file, in.size)
	if err != nil {
		return nil, err
	}
	if archive := npy.NewArchive(in.path, zipped); holdsSciPy(archive) {
		return readSciPy(archive)
	}
	return nil, nil
}
