package graphfile

import (
	"bufio"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// gmlScanner cuts GML into brackets, strings and words. A word is a key or a number.
type gmlScanner struct {
	in   *source
	text *bufio.Reader
	at   int // the line
	word []byte
}

// gmlToken is the end of the file if it is the zero value.
type gmlToken struct {
	text   string
	quoted bool
}

var (
	gmlOpen  = gmlToken{text: "["}
	gmlClose = gmlToken{text: "]"}
)

func (s *gmlScanner) line() int { return s.at }

func (s *gmlScanner) next() (gmlToken, error) {
	s.in.startToken()
	s.word = s.word[:0]
	for {
		b, err := s.text.ReadByte()
		if err == io.EOF {
			return s.token(string(s.word), false)
		} else if err != nil {
			return gmlToken{}, err
		}
		switch {
		case b > ' ' && b != '[' && b != ']' && b != '"' && (b != '#' || len(s.word) > 0):
			s.word = append(s.word, b)
		case len(s.word) > 0:
			_ = s.text.UnreadByte() // it follows a ReadByte
			return s.token(string(s.word), false)
		case b == '[':
			return gmlOpen, nil
		case b == ']':
			return gmlClose, nil
		case b == '"':
			return s.quoted()
		case b == '#':
			if _, err := s.text.ReadString('\n'); err != nil && err != io.EOF {
				return gmlToken{}, err
			}
			s.at++
		case b == '\n':
			s.at++
		}
	}
}

// entity is only a whole one: in "R&D" or "a&copy=1" the ampersand stands for itself.
var entity = regexp.MustCompile(`&#?\w+;`)

func (s *gmlScanner) quoted() (gmlToken, error) {
	text, err := s.text.ReadString('"')
	if err == io.EOF {
		return gmlToken{}, errors.New("a quote is not closed")
	} else if err != nil {
		return gmlToken{}, err
	}
	s.at += strings.Count(text, "\n")
	text = strings.TrimSuffix(text, `"`)
	if strings.Contains(text, "&") {
		text = entity.ReplaceAllStringFunc(text, html.UnescapeString)
	}
	return s.token(strings.TrimSpace(text), true)
}

func (s *gmlScanner) token(text string, quoted bool) (gmlToken, error) {
	if !utf8.ValidString(text) {
		return gmlToken{}, fmt.Errorf("%.60q is not UTF-8; name the file's encoding, as in --text-encoding iso-8859-1", text)
	}
	return gmlToken{text, quoted}, nil
}
