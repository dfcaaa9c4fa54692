// Package spreadsheet keeps text in a CSV file from being run as a formula.
package spreadsheet

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// SafeCell returns text as it should be written to a CSV file: behind an
// apostrophe if a spreadsheet could run it, else unchanged. Such text gets one
// more even if it has apostrophes in front, so that no two give the same cell.
func SafeCell(text string) string {
	rest := strings.TrimLeft(text, "' ")
	if rest == "" {
		return text
	}
	switch rest[0] {
	case '+', '-', '@':
		if _, err := strconv.ParseFloat(rest, 64); err == nil || inert(rest[1:]) {
			return text
		}
		fallthrough
	case '=', '\t', '\r':
		return "'" + text
	}
	return text
}

// Number returns the shortest cell that reads back as value.
func Number(value float32) string { return strconv.FormatFloat(float64(value), 'g', -1, 32) }

// Figure is Number, but empty for NaN, and without an exponent where a large amount does not need one.
func Figure(value float32) string { return amount(float64(value), 32) }

// Label is Figure for a number that the user gave.
func Label(value float64) string { return amount(value, 64) }

func amount(value float64, bits int) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return ""
	case size >= 1 && size < 1e15:
		return strconv.FormatFloat(value, 'f', -1, bits)
	}
	return strconv.FormatFloat(value, 'g', -1, bits)
}

// inert reports whether text is like a handle or a telephone number. As a
// formula it could then call no function and reach no other file or program.
func inert(text string) bool {
	marks := " ._-@"
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		marks += "()/"
	}
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune(marks, r)
	})
}

// CellText undoes SafeCell.
func CellText(cell string) string {
	if text, found := strings.CutPrefix(cell, "'"); found && SafeCell(text) == cell {
		return text
	}
	return cell
}
