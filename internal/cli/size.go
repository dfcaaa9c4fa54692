package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Size is the value of a flag that takes bytes with a unit, or one of some words.
type Size struct {
	Bytes *int64
	Words map[string]int64
}

// Budget is the value of --memory-budget, where auto is 0.
func Budget(bytes *int64) Size { return Size{bytes, map[string]int64{"auto": 0}} }

// Type implements pflag.Value.
func (Size) Type() string { return "SIZE" }

func (s Size) String() string {
	for word, value := range s.Words {
		if *s.Bytes == value {
			return word
		}
	}
	if *s.Bytes%humanize.MiByte == 0 {
		return fmt.Sprint(*s.Bytes/humanize.MiByte, "MiB")
	}
	return fmt.Sprint(*s.Bytes, "B")
}

// Set implements pflag.Value.
func (s Size) Set(text string) error {
	if value, isWord := s.Words[strings.ToLower(text)]; isWord {
		*s.Bytes = value
		return nil
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		ways := append([]string{"give a size such as 512MiB or 4GB"}, slices.Sorted(maps.Keys(s.Words))...)
		return errors.New(strings.Join(ways, ", or "))
	}
	*s.Bytes = int64(bytes)
	return nil
}
