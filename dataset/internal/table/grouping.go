package table

import (
	"errors"
	"slices"
	"strings"
)

// Why a column's numbers cannot be told from something else. Each reads on from the quoted cell.
var (
	ErrPointMayGroup = errors.New("may have a decimal point or a thousands mark; " +
		"write the numbers without thousands marks or, if these are decimals, with a fourth one")
	ErrMayBeList = errors.New("may be an amount with thousands marks or a list of numbers; " +
		"write amounts without the marks, and lists in brackets")
)

// CheckGrouping returns a cell that reads as a number, though its column as a whole speaks against that reading.
func (n Notation) CheckGrouping(cells []string) (at int, err error) {
	if !slices.ContainsFunc(cells, func(cell string) bool { return len(cell) >= len("1,000") }) {
		return -1, nil
	}
	if at := n.groupingPoint(cells); at >= 0 {
		return at, ErrPointMayGroup
	}
	if at := groupedList(cells); at >= 0 {
		return at, ErrMayBeList
	}
	return -1, nil
}

// Alone returns the notation without what the file's separator suggests, for a column that is known to hold numbers.
func (n Notation) Alone() Notation {
	n.semicolons = false
	return n
}

// groupingPoint returns a cell such as 7.310 whose point may mark thousands, or -1. A program
// that pads decimals with zeros writes 850.000, so 850 beside 7.310 shows a thousands mark.
func (n Notation) groupingPoint(cells []string) int {
	if n.point {
		return -1
	}
	first, padded, grouped := -1, false, false
	var bare []string // two different whole numbers: one alone may stand for a gap
	for i, cell := range cells {
		if !strings.Contains(cell, ".") {
			if len(bare) < 2 && cell != "0" && !Missing(cell) && !slices.Contains(bare, cell) {
				bare = append(bare, cell)
			}
			continue
		}
		switch number, _ := undecorate(cell); {
		case ambiguous.MatchString(number):
			padded = padded || strings.HasSuffix(number, "0")
			if first < 0 {
				first = i
			}
		case pointGrouped.MatchString(number):
			grouped = true
		default:
			return -1
		}
	}
	if n.semicolons || grouped || padded && len(bare) == 2 {
		return first
	}
	return -1
}

// groupedList returns a cell such as 508,660,499 that is more likely a list, or -1. In
// amounts, a tenth of the later groups begin with 0, and most first groups are short.
func groupedList(cells []string) int {
	const sampled, manyGroups, fewCells = 2000, 100, 8
	first, groups, fullFirst := -1, 0, true
	seen, lengths := map[string]bool{}, map[int]bool{}
	for i, cell := range cells[:min(len(cells), sampled)] {
		mark := strings.IndexAny(cell, ", ")
		if mark < 0 || seen[cell] {
			continue
		}
		parts := strings.Split(cell, cell[mark:mark+1])
		notListed := func(group string) bool {
			return len(group) != 3 || group[0] == '0' || strings.Trim(group, "0123456789") != ""
		}
		if slices.ContainsFunc(parts[1:], notListed) {
			return -1
		}
		seen[cell], lengths[len(parts)] = true, true
		groups += len(parts) - 1
		fullFirst = fullFirst && !notListed(parts[0])
		if first < 0 {
			first = i
		}
	}
	if fullFirst && (groups >= manyGroups || len(lengths) > 1 && len(seen) >= fewCells) || groups >= manyGroups && len(lengths) > 2 {
		return first
	}
	return -1
}
