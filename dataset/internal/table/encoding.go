package table

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// decompress returns the content of a plain, gzip or zstd stream.
func decompress(file *bufio.Reader) (io.ReadCloser, error) {
	magic, _ := file.Peek(4)
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(file)
	case string(magic) == "\x28\xb5\x2f\xfd":
		decoder, err := zstd.NewReader(file, zstd.WithDecoderMaxWindow(1<<30))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(file), nil
}

// Text returns the content of a file, compressed or not, as UTF-8. A byte order
// mark overrules the encoding's name, and is dropped.
func Text(path string, file *bufio.Reader, encodingName string) (io.ReadCloser, error) {
	from, err := findEncoding(encodingName)
	if err != nil {
		return nil, err
	}
	content, err := decompress(file)
	if err != nil {
		return nil, fault.Inputf("%s is damaged: %w", path, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(content, unicode.BOMOverride(from.NewDecoder())), content}, nil
}

// findEncoding knows the encodings of one byte a character. The others' tables would add a megabyte to predict.
func findEncoding(name string) (encoding.Encoding, error) {
	if name == "" || Fold(name) == "utf8" {
		return encoding.Nop, nil
	}
	usual := strings.NewReplacer("cp12", "windows12", "latin1", "iso88591", "macroman", "macintosh").Replace(Fold(name))
	for _, known := range charmap.All {
		if Fold(fmt.Sprint(known)) == usual {
			return known, nil
		}
	}
	return nil, fault.Inputf("--text-encoding %q: use utf-8, windows-1250 to windows-1258, iso-8859-1 and its kin, koi8-r or macintosh; "+
		"save a file in any other as UTF-8", name)
}

// checkUTF8 refuses the first line that is not.
func (t *Table) checkUTF8(c chunk) error {
	if utf8.ValidString(c.text) {
		return nil
	}
	for line := range strings.Lines(c.text) {
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r < ' ' || r == rune(t.delimiter) }) {
			if !utf8.ValidString(word) {
				western, _ := charmap.Windows1252.NewDecoder().String(word) // every byte has a meaning
				return t.Errorf(c.line, "%.60q is not UTF-8, and a file does not say which other encoding it has. If it should read %.60q, "+
					"pass --text-encoding windows-1252; else name its encoding with that flag, or save it as CSV UTF-8", word, western)
			}
		}
		c.line++
	}
	return nil
}
