package dataflags

import (
	"slices"
	"strconv"
	"strings"
)

// PathsType is the type of the flags that may be repeated to name several files.
const PathsType = "paths"

// PathSeparator joins those files in the flag's text. Unlike a comma, it is in no ordinary path.
const PathSeparator = "\n"

// paths is a flag whose first value goes to one variable, and further ones to another.
type paths struct {
	first   *string
	more    *[]string
	changed bool // until then the variables hold the default
}

func (p *paths) Type() string { return PathsType }

func (p *paths) String() string {
	return strings.Join(slices.Concat([]string{*p.first}, *p.more), PathSeparator)
}

func (p *paths) Set(text string) error {
	if !p.changed {
		*p.first, *p.more, p.changed = "", nil, true
	}
	for path := range strings.SplitSeq(text, PathSeparator) {
		if err := p.Append(path); err != nil {
			return err
		}
	}
	return nil
}

// Append adds one path, and marks the flag as one that may be repeated.
func (p *paths) Append(path string) error {
	if *p.first == "" {
		*p.first = path
	} else if path != "" {
		*p.more = append(*p.more, path)
	}
	return nil
}

// optionalBool is a switch that is neither on nor off until it is given.
type optionalBool struct{ value **bool }

func (b optionalBool) Type() string { return "bool" }

func (b optionalBool) String() string {
	if *b.value == nil {
		return ""
	}
	return strconv.FormatBool(**b.value)
}

func (b optionalBool) Set(text string) error {
	if text == "" {
		*b.value = nil
		return nil
	}
	on, err := strconv.ParseBool(text)
	*b.value = &on
	return err
}
