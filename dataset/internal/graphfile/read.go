package graphfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// parser fills a graph. When it fails, line says where.
type parser interface {
	parse() error
	line() int
}

// Reads reports whether Read knows a format.
func Reads(f format.Format) bool { return f == format.GraphML || f == format.GEXF || f == format.GML }

// Read parses a file's content, which is decompressed already. Unless decoded says that it has been made UTF-8,
// XML is in the encoding that it declares.
func Read(ctx context.Context, path string, f format.Format, content io.Reader, decoded bool) (*Graph, error) {
	g := &Graph{Path: path}
	in := &source{ctx: ctx, content: content}
	var p parser
	switch f {
	case format.GraphML:
		p = &graphML{xmlReader: newXMLReader(in, decoded), graph: g, keys: map[string]graphMLKey{}}
	case format.GEXF:
		p = &gexf{xmlReader: newXMLReader(in, decoded), graph: g, titles: map[gexfKey]string{}, labelled: map[*Attributes]bool{}}
	default:
		p = &gml{gmlScanner: gmlScanner{in: in, text: bufio.NewReader(in), at: 1}, graph: g}
	}
	err := p.parse()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.Inputf("%s line %d: %w", path, p.line(), err)
	}
	return g, g.check()
}

// source ends a file's content at a limit, or when the load is stopped.
type source struct {
	ctx     context.Context
	content io.Reader
	read    int64
	mark    int64 // what had been read when the current token began
}

func (s *source) startToken() { s.mark = s.read }

func (s *source) Read(buffer []byte) (int, error) {
	switch {
	case s.ctx.Err() != nil:
		return 0, s.ctx.Err()
	case s.read > MaxBytes:
		return 0, ErrTooLarge
	case s.read-s.mark > table.MaxRowBytes:
		return 0, fmt.Errorf("a value is longer than the limit of %d MiB; is a quote left open?", table.MaxRowBytes>>20)
	}
	count, err := s.content.Read(buffer)
	s.read += int64(count)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		err = fmt.Errorf("the file is damaged or cut short: %w", err)
	}
	return count, err
}

// ErrTooLarge is the refusal of a file beyond MaxBytes.
var ErrTooLarge = fmt.Errorf("a graph file may hold at most %d GiB; save its nodes and edges as tables, for --nodes and --edges",
	MaxBytes>>30)

var (
	errTooDeep     = fmt.Errorf("it is nested deeper than the limit of %d", MaxDepth)
	errSecondGraph = errors.New("a second graph starts here; save each graph in a file of its own")
)
