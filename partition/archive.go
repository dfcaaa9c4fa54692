package partition

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"unsafe"

	"github.com/klauspost/compress/zstd"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// An archive is a zstd stream of arrays, each after its length, between two
// skippable frames: a header that names the kind of file and the version, and
// a trailer with the CRC-32C of every byte before it.
const (
	// Version is the oldest of the manifest, the node table and the part files.
	Version = 1

	skippableMagic = 0x184d2a50
	headerSize     = 20 // magic, length, kind, version
	trailerSize    = 12 // magic, length, checksum
	absent         = -1 // the length of a nil array

	windowSize = 1 << 20
	bufferSize = 256 << 10
	// trustedRatio bounds an allocation, as a multiple of the file's size, that
	// is made on the word of a stored length. Beyond it, data must arrive first.
	trustedRatio = 32
)

// archiveKind is the eight bytes that say what an archive holds.
type archiveKind string

const (
	partArchive archiveKind = "KERFPART"
	nodeArchive archiveKind = "KERFNODE"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// element is what an archive's arrays hold. They are stored as they lie in
// memory, which is little-endian on every platform that Kerf is built for.
type element interface {
	~uint8 | ~uint16 | ~int32 | ~float32 | ~float64
}

// skippable returns a frame that zstd tools pass over.
func skippable(content []byte, number uint32) []byte {
	frame := binary.LittleEndian.AppendUint32(nil, skippableMagic)
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(content)+4))
	return binary.LittleEndian.AppendUint32(append(frame, content...), number)
}

// File names a file of a partition folder and identifies its content.
type File struct {
	Name   string `json:"file"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// archiveWriter keeps its first error, so that callers need not check each array.
type archiveWriter struct {
	out     io.Writer
	version uint32
	encoder *zstd.Encoder
	err     error
}

// writeArchive writes what fill puts to path, by way of a rename. The file is
// not synced: its checksum tells if a power cut has torn it.
func writeArchive(path string, kind archiveKind, version uint32, fill func(*archiveWriter)) (File, error) {
	file, err := os.Create(path + ".partial")
	if err != nil {
		return File{}, err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	digest, checksum := sha256.New(), crc32.New(castagnoli)
	buffered := bufio.NewWriterSize(io.MultiWriter(file, digest), bufferSize)
	w := &archiveWriter{out: io.MultiWriter(buffered, checksum), version: version}
	w.encoder, err = zstd.NewWriter(w.out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(windowSize), zstd.WithEncoderCRC(false))
	if err != nil {
		return File{}, err
	}
	_, w.err = w.out.Write(skippable([]byte(kind), version))
	fill(w)
	w.endFrame()
	_, _ = buffered.Write(skippable(nil, checksum.Sum32())) // Flush reports its error
	if err := errors.Join(cmp.Or(w.err, buffered.Flush()), file.Close()); err != nil {
		return File{}, err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return File{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return File{}, err
	}
	return File{Name: info.Name(), Bytes: info.Size(), SHA256: hex.EncodeToString(digest.Sum(nil))}, nil
}

func (w *archiveWriter) write(content []byte) {
	if w.err == nil {
		_, w.err = w.encoder.Write(content)
	}
}

func (w *archiveWriter) number(value int) { w.write(pages.Bytes([]int32{int32(value)})) }

// endFrame starts a new zstd frame, which a reader that stops here never decodes.
func (w *archiveWriter) endFrame() {
	if w.err == nil {
		w.err = w.encoder.Close()
		w.encoder.Reset(w.out)
	}
}

func writeArray[T element](w *archiveWriter, values []T) {
	if values == nil {
		w.number(absent)
		return
	}
	w.number(len(values))
	w.write(pages.Bytes(values))
}

// texts writes each text after its length.
func (w *archiveWriter) texts(texts []string) {
	if texts == nil {
		w.number(absent)
		return
	}
	w.number(len(texts))
	for _, text := range texts {
		w.number(len(text))
		w.write([]byte(text))
	}
}

// archiveReader keeps its first error and gives empty arrays after it.
type archiveReader struct {
	decoder *zstd.Decoder
	version uint32
	trusted int64 // bytes
	err     error
}

// readArchive checks the file at path and lets take read as much of it as it needs.
func readArchive(path string, kind archiveKind, take func(*archiveReader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return fault.Inputf("%w", err)
	}
	defer file.Close()
	if err := decodeArchive(file, kind, take); err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, cause error) error {
	return fault.Inputf("%s: %w; copy it again, or make the parts anew with `coordinator partition`", path, cause)
}

func decodeArchive(file *os.File, kind archiveKind, take func(*archiveReader) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	version, err := checkArchive(file, info.Size(), kind)
	if err != nil {
		return err
	}
	decoder, err := zstd.NewReader(bufio.NewReader(io.NewSectionReader(file, 0, info.Size())),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowSize), zstd.WithDecoderLowmem(false))
	if err != nil {
		return err
	}
	defer decoder.Close()
	r := &archiveReader{decoder: decoder, version: version, trusted: trustedRatio * info.Size()}
	err = take(r)
	return cmp.Or(r.err, err)
}

// checkArchive compares the header and the trailer with what they should be.
func checkArchive(file io.ReaderAt, size int64, kind archiveKind) (version uint32, _ error) {
	header, trailer := make([]byte, headerSize), make([]byte, trailerSize)
	_, err := file.ReadAt(header, 0)
	if err != nil || !bytes.HasPrefix(skippable([]byte(kind), Version), header[:headerSize-4]) {
		return 0, fmt.Errorf("it lacks the %s header", kind)
	}
	version = binary.LittleEndian.Uint32(header[headerSize-4:])
	if version < Version || version > targetsVersion {
		return 0, fmt.Errorf("it has format version %d, and this Kerf reads versions %d to %d", version, Version, targetsVersion)
	}
	checksum := crc32.New(castagnoli)
	if _, err := io.CopyBuffer(checksum, io.NewSectionReader(file, 0, size-trailerSize), make([]byte, bufferSize)); err != nil {
		return 0, err
	}
	if _, err := file.ReadAt(trailer, size-trailerSize); err != nil {
		return 0, err
	}
	if !bytes.Equal(trailer, skippable(nil, checksum.Sum32())) {
		return 0, errChecksum
	}
	return version, nil
}

var errChecksum = errors.New("it is damaged or cut short: its checksum does not match")

func (r *archiveReader) number() int {
	value := readValues[int32](r, 1)
	if r.err != nil {
		return absent
	}
	return int(value[0])
}

func readArray[T element](r *archiveReader) []T {
	length := r.number()
	if length == absent {
		return nil
	}
	return readValues[T](r, length)
}

func readValues[T element](r *archiveReader, length int) []T {
	values := []T{}
	size := int(unsafe.Sizeof(values[0]))
	if r.err == nil && (length < 0 || length > math.MaxInt/size) {
		r.err = fmt.Errorf("it claims an array of size %d", length)
	}
	for r.err == nil && len(values) < length {
		have := len(values)
		more := int(min(int64(length-have), max(r.trusted/int64(size), int64(have))))
		grown := make([]T, have+more)
		copy(grown, values)
		values = grown
		if _, err := io.ReadFull(r.decoder, pages.Bytes(values[have:])); err != nil {
			r.err = cutShort(length, err)
		}
	}
	return values
}

func cutShort(length int, cause error) error {
	return fmt.Errorf("it claims an array of size %d that it does not hold: %w", length, cause)
}

// texts reads one text for each of so many nodes, or none.
func (r *archiveReader) texts(nodes int) []string {
	count := r.number()
	if count == absent {
		return nil
	}
	if count != nodes {
		r.err = fmt.Errorf("it has %d ids for %d nodes", count, nodes)
		return nil
	}
	texts := make([]string, count)
	for i := range texts {
		texts[i] = string(readArray[byte](r))
	}
	return texts
}
