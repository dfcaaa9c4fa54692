package dataflags

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strings"
)

const auto = "auto"

// words is a list that tells "there are none" from "find them": the first
// holds only the empty word, and the second is nil.
type words struct{ value *[]string }

func (w words) Type() string   { return "strings" }
func (w words) String() string { return strings.Join(w.GetSlice(), ",") }

// Set adds to the words, so that the flag may be repeated.
func (w words) Set(text string) error {
	items, err := csv.NewReader(strings.NewReader(cmp.Or(text, `""`))).Read()
	if err != nil {
		return err
	}
	return w.Replace(slices.Concat(*w.value, items))
}

// GetSlice, Append and Replace make it a list to pflag, and so to a config file.
func (w words) GetSlice() []string {
	if *w.value == nil {
		return []string{auto}
	}
	return *w.value
}

func (w words) Append(item string) error {
	*w.value = append(*w.value, strings.TrimSpace(item))
	return nil
}

func (w words) Replace(items []string) error {
	*w.value = nil
	if slices.Equal(items, []string{auto}) {
		return nil
	}
	if len(items) == 0 {
		items = []string{""}
	}
	for _, item := range items {
		*w.value = append(*w.value, strings.TrimSpace(item))
	}
	return nil
}
