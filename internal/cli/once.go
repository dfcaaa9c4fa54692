package cli

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"
)

var errRepeated = errors.New("is given twice, with two values; keep one")

// once refuses a second value, which pflag would let replace the first in silence.
type once struct {
	pflag.Value
	flag *pflag.Flag
}

func (o once) Set(text string) error {
	before := o.String()
	if err := o.Value.Set(text); err != nil {
		return err
	}
	if o.flag.Changed && o.String() != before {
		return errRepeated
	}
	return nil
}

// appends is true of pflag's own lists, and of a value that takes one item at a time.
// Any other list, such as a fan-out, is set whole.
func appends(flag *pflag.Flag) bool {
	if isList(flag) {
		return strings.HasSuffix(flag.Value.Type(), "Slice") || strings.HasSuffix(flag.Value.Type(), "Array")
	}
	_, takesItems := flag.Value.(interface{ Append(string) error })
	return takesItems
}
