package dataflags

import (
	"cmp"
	"errors"
	"strings"
)

// labelType is the value of --label-type. It keeps auto as the empty word.
type labelType struct{ word *string }

func (labelType) Type() string { return "auto|class|number|tags" }

func (t labelType) String() string { return cmp.Or(*t.word, "auto") }

func (t labelType) Set(text string) error {
	switch word := strings.ToLower(text); word {
	case "auto":
		*t.word = ""
	case "class", "number", "tags":
		*t.word = word
	default:
		return errors.New("choose from auto, class, number, tags")
	}
	return nil
}
