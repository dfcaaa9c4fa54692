package graphfile

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// xmlReader walks the elements of a document without holding it. Names are compared without their namespace,
// which differs between versions and writers.
type xmlReader struct {
	in      *source
	decoder *xml.Decoder
	depth   int
}

// tag is the start of an element.
type tag xml.StartElement

func (t tag) name() string { return t.Name.Local }

// get returns "" for an attribute that the tag lacks.
func (t tag) get(name string) string {
	for _, attribute := range t.Attr {
		if attribute.Name.Local == name {
			return strings.TrimSpace(attribute.Value)
		}
	}
	return ""
}

func newXMLReader(in *source, decoded bool) xmlReader {
	decoder := xml.NewDecoder(in)
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(encoding string, rest io.Reader) (io.Reader, error) {
		if name := table.Fold(encoding); decoded || strings.HasPrefix(name, "utf") || strings.HasSuffix(name, "ascii") {
			return rest, nil
		}
		return table.Text("", bufio.NewReader(rest), encoding)
	}
	return xmlReader{in: in, decoder: decoder}
}

func (x *xmlReader) line() int {
	line, _ := x.decoder.InputPos()
	return line
}

// walk reads to the end of the open element, or of the document, and returns the element's own text.
// It calls visit, which may walk on, for each child, and skips what visit leaves unread.
func (x *xmlReader) walk(visit func(child tag) error) (string, error) {
	var text []byte
	for depth := x.depth; x.depth >= depth; {
		x.in.startToken()
		token, err := x.decoder.Token()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
			break
		} else if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return "", fmt.Errorf("the XML is damaged or cut short: %.200s", syntax.Msg)
		} else if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			x.depth++
			if x.depth > MaxDepth {
				return "", errTooDeep
			}
			if x.depth == depth+1 {
				err = visit(tag(token))
			}
		case xml.EndElement:
			x.depth--
		case xml.CharData:
			if x.depth == depth && (len(text) > 0 || strings.TrimSpace(string(token)) != "") {
				text = append(text, token...)
			}
		}
		if err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(text)), nil
}

// children is walk for an element whose text does not matter.
func (x *xmlReader) children(visit func(child tag) error) error {
	_, err := x.walk(visit)
	return err
}

// text returns the open element's own text.
func (x *xmlReader) text() (string, error) { return x.walk(func(tag) error { return nil }) }

// textOf returns the text of the first descendant with a name that has any.
func (x *xmlReader) textOf(name string) (text string, err error) {
	err = x.children(func(child tag) (err error) {
		switch {
		case text != "":
		case child.name() == name:
			text, err = x.text()
		default:
			text, err = x.textOf(name)
		}
		return err
	})
	return text, err
}

// document visits the root's children, of which only one may be a graph.
func (x *xmlReader) document(visit func(child tag) error) error {
	graphs := 0
	return x.children(func(tag) error {
		return x.children(func(child tag) error {
			if child.name() == "graph" {
				graphs++
			}
			if graphs > 1 {
				return errSecondGraph
			}
			return visit(child)
		})
	})
}
