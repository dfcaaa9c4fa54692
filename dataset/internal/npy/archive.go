package npy

import (
	"archive/zip"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// maxDeflateRatio is the most that DEFLATE can expand its input.
const maxDeflateRatio = 1032

// Archive is an .npz file. Members that nobody opens, such as pickled objects, are never read.
type Archive struct {
	Path    string
	Keys    []string
	members map[string]*zip.File
	opened  sync.Map // by key; readers run side by side
}

// OpenZip reads the directory of a zip file, and refuses sizes that the file cannot hold.
func OpenZip(path string, file io.ReaderAt, size int64) (*zip.Reader, error) {
	reader, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fault.Inputf("%s (size %d bytes) is not a whole .npz or .zip file; copy or download it again: %w", path, size, err)
	}
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for _, member := range reader.File {
		most := member.CompressedSize64
		if member.Method != zip.Store {
			most = (most + 1) * maxDeflateRatio
		}
		if member.CompressedSize64 > uint64(size) || member.UncompressedSize64 > most {
			return nil, fault.Inputf("%s claims a size of %d bytes for %s, more than its %d bytes can hold",
				path, member.UncompressedSize64, member.Name, size)
		}
	}
	return reader, nil
}

// NewArchive lists the arrays of a zip file.
func NewArchive(path string, reader *zip.Reader) *Archive {
	archive := &Archive{Path: path, members: map[string]*zip.File{}}
	for _, member := range reader.File {
		if key, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			archive.Keys = append(archive.Keys, key)
			archive.members[key] = member
		}
	}
	return archive
}

// Find returns the first of some keys that the archive has, or "".
func (z *Archive) Find(keys ...string) string {
	for _, key := range keys {
		if z.members[key] != nil {
			return key
		}
	}
	return ""
}

// Open starts to read an array. It needs no closing.
func (z *Archive) Open(key string) *Array {
	z.opened.Store(key, true)
	return z.Peek(key)
}

// Unopened returns the keys for which Open has not been called.
func (z *Archive) Unopened() []string {
	return slices.DeleteFunc(slices.Clone(z.Keys), func(key string) bool {
		_, opened := z.opened.Load(key)
		return opened
	})
}

// Peek is Open for a look at the header. The array stays among the Unopened.
func (z *Archive) Peek(key string) *Array {
	member := z.members[key]
	if member == nil {
		return failed("%s has no array %q, only %s", z.Path, key, strings.Join(z.Keys, ", "))
	}
	name := z.Path + ": " + key
	file, err := member.Open()
	if err != nil {
		return failed("%s is damaged: %w", name, err)
	}
	return Open(name, file, int64(member.UncompressedSize64))
}
