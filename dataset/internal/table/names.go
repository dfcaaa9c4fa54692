package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ListNames quotes the first and last few names.
func ListNames(names []string) string {
	const shown = 20
	if len(names) > shown {
		return fmt.Sprintf("%s, … %s (%d in all)", ListNames(names[:3]), ListNames(names[len(names)-2:]), len(names))
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.60q", name)
	}
	return strings.Join(quoted, ", ")
}

// IsNamed reports whether a name is among some, in any letter case and punctuation.
func IsNamed(name string, usual []string) bool {
	return slices.ContainsFunc(usual, func(other string) bool { return Fold(other) == Fold(name) })
}

// NamesRowNumber reports whether a column is named as pandas, R or a spreadsheet names its row numbers.
func NamesRowNumber(name string) bool {
	return slices.Contains([]string{"", "unnamed0", "index", "idx", "row", "rownumber", "indexlevel0"}, Fold(name))
}

// NamesCode reports whether a column's name says that its numbers are not amounts: store_id, zipCode.
func NamesCode(name string) bool {
	return slices.Contains([]string{"id", "key", "code", "zip", "zipcode", "postcode", "phone"}, lastWord(name))
}

// NamesTitle reports whether a column is named as what a node is called, or where it is found.
func NamesTitle(name string) bool {
	word := lastWord(name)
	return strings.HasSuffix(word, "name") ||
		slices.Contains([]string{"names", "handle", "label", "title", "email", "mail", "url", "uri", "uuid", "guid"}, word)
}

// NamesHeadline reports whether a column is named as a title that says what its row is about.
func NamesHeadline(name string) bool { return lastWord(name) == "title" }

// NamesSerial reports whether a column is named like CustomerNo or account_number, which may also be a count.
func NamesSerial(name string) bool {
	return slices.Contains([]string{"no", "nr", "num", "number"}, lastWord(name))
}

func lastWord(name string) string {
	start, previous := 0, ' '
	for i, r := range name {
		if unicode.IsLetter(r) && !unicode.IsLetter(previous) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			start = i
		}
		previous = r
	}
	return Fold(name[start:])
}
