package table

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Why a cell is not a usable number. Each reads on from the quoted cell.
var (
	ErrNotNumber = errors.New("is not a number")
	ErrNotFinite = errors.New("is not a finite number within the range of float32")
	ErrAmbiguous = errors.New("may have a decimal mark or a thousands mark; write the numbers without thousands marks")
)

// Notation is what a file's other numbers say of one such as 1,234.
type Notation struct {
	point, comma bool // seen as a decimal mark
	semicolons   bool // between the cells, as where the comma is the decimal mark
}

// Missing reports whether a cell is empty, or is how a database, R, pandas or a spreadsheet writes that.
func Missing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None", `\N`:
		return true
	}
	return false
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Plain reads a number as programs write it. Up to 18 digits without an
// exponent it is three times as fast as strconv, and differs by at most one
// bit of a float64.
func Plain(cell string) (float64, bool) {
	if cell == "" {
		return 0, false
	}
	var negative uint64
	if cell[0] == '-' {
		negative = 1
	}
	digits := cell[negative:]
	var mantissa int64
	point := -1
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			mantissa = mantissa*10 + int64(digit)
		} else if digits[i] == '.' && point < 0 {
			point = i
		} else {
			return parseFloat(cell)
		}
	}
	if digits == "" || digits == "." || len(digits) >= len(powersOfTen) {
		return parseFloat(cell)
	}
	value := float64(mantissa)
	if point >= 0 {
		value /= powersOfTen[len(digits)-1-point]
	}
	return math.Float64frombits(math.Float64bits(value) | negative<<63), true
}

func parseFloat(cell string) (float64, bool) {
	for i := range len(cell) {
		if c := cell[i]; c-'0' > 9 && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

// Number reads a number as programs or people write it.
func (n Notation) Number(cell string) (float64, error) {
	value, ok := Plain(cell)
	if !ok || n.comma && !n.point && strings.Contains(cell, ".") {
		return n.formatted(cell)
	}
	if math.Abs(value) > math.MaxFloat32 {
		return 0, ErrNotFinite
	}
	return value, nil
}

var (
	// 1,234 and 1.234 are the only forms that two readings fit.
	ambiguous    = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	commaGrouped = regexp.MustCompile(`^[-+]?[1-9](\d{0,2}(,\d{3})*|\d?(,\d{2})+),\d{3}(\.\d*)?$`)
	pointGrouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	spaceGrouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d*)?$`)

	decoration = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "$", "", "€", "", "£", "", "¥", "", "₹", "")
	groupMarks = strings.NewReplacer(" ", "", "'", "", "’", "")
)

// formatted reads decimal commas, thousands marks, currency signs, per cents
// and an accountant's brackets or trailing minus.
func (n Notation) formatted(cell string) (float64, error) {
	if first := cell[:min(1, len(cell))]; first == "" || first[0]|0x20-'a' < 26 && first[0]|0x20 != 'i' {
		return 0, ErrNotNumber
	}
	cell, scale := undecorate(cell)
	if word := strings.TrimLeft(cell, "+-"); strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity") || word == "∞" {
		return 0, ErrNotFinite
	}
	last := strings.LastIndexAny(cell, ".,")
	marks := strings.Count(cell, ".") + strings.Count(cell, ",")
	switch {
	case strings.ContainsAny(cell, " '’") && spaceGrouped.MatchString(cell):
		cell = groupMarks.Replace(cell)
	case marks == 1 && len(cell)-last == 4 && ambiguous.MatchString(cell):
		comma := cell[last] == ','
		if comma && n.comma == n.point || !comma && n.comma && !n.point {
			return 0, ErrAmbiguous
		}
		if comma && n.point {
			cell = strings.ReplaceAll(cell, ",", "")
		}
	case marks > 1 && commaGrouped.MatchString(cell):
		cell = strings.ReplaceAll(cell, ",", "")
	case marks > 1 && pointGrouped.MatchString(cell):
		cell = strings.ReplaceAll(cell, ".", "")
	}
	value, ok := Plain(strings.Replace(cell, ",", ".", 1))
	if !ok {
		return 0, ErrNotNumber
	}
	if math.Abs(value) > math.MaxFloat32 {
		return 0, ErrNotFinite
	}
	return value / scale, nil
}

// undecorate returns the bare number in a cell, and what to divide it by.
func undecorate(cell string) (bare string, divisor float64) {
	divisor = 1
	if strings.Trim(cell, "-0123456789") == "," {
		return cell, divisor
	}
	cell = strings.TrimSpace(decoration.Replace(cell))
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		cell, divisor = cell[1:len(cell)-1], -1
	}
	if number, ok := strings.CutSuffix(cell, "-"); ok && !strings.Contains(number, "-") && strings.ContainsAny(number, ".,") {
		cell, divisor = number, -divisor // without a decimal mark, "65-" is more often an open range
	}
	if number, ok := strings.CutSuffix(cell, "%"); ok {
		cell, divisor = number, 100*divisor
	}
	return strings.TrimSpace(cell), divisor
}

// findNotation looks for numbers whose decimal mark is beyond doubt. Without
// any, semicolons between the cells suggest a comma.
func findNotation(rows []record, delimiter byte) Notation {
	n := Notation{semicolons: delimiter == ';'}
	for _, r := range rows {
		for _, cell := range r.cells {
			if !strings.ContainsAny(cell, ".,") {
				continue
			}
			bare, _ := undecorate(cell)
			if _, err := (Notation{}).Number(bare); err != nil || ambiguous.MatchString(bare) {
				continue
			}
			// A mark that comes last is the decimal one, unless it comes twice.
			mark := bare[strings.LastIndexAny(bare, ".,")]
			if (mark == ',') == (strings.Count(bare, string(mark)) == 1) {
				n.comma = true
			} else {
				n.point = true
			}
		}
	}
	if n.semicolons && !n.point && slices.ContainsFunc(rows, func(r record) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return strings.Contains(cell, ",") && ambiguous.MatchString(cell) })
	}) {
		n.comma = true
	}
	return n
}
