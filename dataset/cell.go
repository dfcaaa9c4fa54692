package dataset

import "strings"

// SafeCell returns text as it should be written to a CSV file: behind an
// apostrophe if a spreadsheet would run it as a formula, else unchanged.
// Signed numbers such as -5 are not formulas.
func SafeCell(text string) string {
	rest := strings.TrimLeft(text, " ")
	if rest == "" {
		return text
	}
	switch rest[0] {
	case '+', '-':
		if strings.Trim(rest[1:], "0123456789.") == "" {
			return text
		}
		fallthrough
	case '=', '@', '\t', '\r':
		return "'" + text
	}
	return text
}
