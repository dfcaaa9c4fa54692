// Package sheet keeps a user's text from running as a formula when a CSV file
// is opened in a spreadsheet.
package sheet

import "strings"

// Guard returns text unchanged, unless a spreadsheet would run it: then an
// apostrophe goes before it. Ids such as -7, +44 20 and @ann are left alone,
// because they can call nothing.
func Guard(text string) string {
	if runs(text) {
		return "'" + text
	}
	return text
}

// Unguard undoes Guard.
func Unguard(cell string) string {
	if text, found := strings.CutPrefix(cell, "'"); found && runs(text) {
		return text
	}
	return cell
}

// runs looks past apostrophes so that Guard stays reversible.
func runs(text string) bool {
	text = strings.TrimLeft(text, "' \t\r\n")
	if text == "" {
		return false
	}
	switch text[0] {
	case '=':
		return true
	case '+', '-', '@':
		return strings.ContainsAny(text, "(|!")
	}
	return false
}
