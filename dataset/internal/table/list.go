package table

import (
	"errors"
	"math"
	"regexp"
	"strings"
)

// Why a cell is not a usable list. Each reads on from the quoted cell.
var (
	ErrNotList  = errors.New("is not a list of finite numbers, such as [0.5, 2]")
	ErrCutShort = errors.New(`is a list cut short by "...", as NumPy and PyTorch print long ones; ` +
		"write each in full with tolist(), or save the table as Parquet")
)

// List visits the numbers of a vector as programs print it, and returns how many there are:
// [1, 2], {1,2}, (1, 2), [1 2], 1;2, c(1, 2), tensor([[1., 2.]], device='cuda:0') or Spark's (2,[0,1],[1.0,2.0]).
func List(cell string, visit func(i int, value float64)) (int, error) {
	if strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, "])") {
		return sparseList(cell, visit)
	}
	items := unwrap(cell)
	separator := separatorOf(items)
	split := strings.SplitSeq(items, separator)
	if separator == " " {
		split = strings.FieldsSeq(items)
	}
	length := 0
	for item := range split {
		value, ok := Plain(trim(item))
		if !ok {
			value, ok = decoratedItem(trim(item))
		}
		if !ok && CutShort(cell) {
			return 0, ErrCutShort
		}
		if !ok || math.Abs(value) > math.MaxFloat32 {
			return 0, ErrNotList
		}
		visit(length, value)
		length++
	}
	return length, nil
}

// CutShort reports whether a cell has an ellipsis.
func CutShort(cell string) bool {
	return strings.Contains(cell, "...") || strings.Contains(cell, "…")
}

// constructor is what NumPy, PyTorch, R, Spark, Julia and PostGIS print before a vector's brackets.
var constructor = regexp.MustCompile(`^(?i:(np\.|torch\.)?(array|tensor|(float|int)\d*)|c|list|(dense)?vector|wrappedarray|arrayseq|point) ?[(\[]`)

// keywords follow the numbers, as in array([1, 2], dtype=int8).
var keywords = regexp.MustCompile(`^,\s*(dtype|shape|device|grad_fn|requires_grad)=`)

var squareBrackets = strings.NewReplacer("[", "", "]", "")

// unwrap returns what lies within a vector's brackets. The rows of a matrix follow one another.
func unwrap(cell string) string {
	if cell != "" && cell[0]|0x20-'a' < 26 {
		if name := constructor.FindString(cell); name != "" {
			cell = cell[len(name)-1:]
		}
	}
	last := len(cell) - 1
	if last < 1 {
		return cell
	}
	if ends := cell[:1] + cell[last:]; ends != "[]" && ends != "{}" && ends != "()" {
		return cell
	}
	items := strings.TrimSpace(cell[1:last])
	if !strings.HasPrefix(items, "[") {
		return items
	}
	if end := strings.LastIndexByte(items, ']') + 1; keywords.MatchString(items[end:]) {
		items = items[:end]
	}
	return squareBrackets.Replace(items)
}

// separatorOf tries the comma after the others, between which it is a decimal mark. A space stands for any white space.
func separatorOf(items string) string {
	for _, separator := range []string{";", "|", ","} {
		if strings.Contains(items, separator) {
			return separator
		}
	}
	return " "
}

// decoratedItem reads '0.5', np.float32(0.5), True or 0,5.
func decoratedItem(item string) (float64, bool) {
	if open := strings.IndexByte(item, '('); open > 0 && (strings.HasPrefix(item, "np.") || item[:open] == "tensor") {
		item = strings.TrimSuffix(item[open+1:], ")")
	}
	item = strings.Trim(item, `'"`)
	switch strings.ToLower(item) {
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	return Plain(strings.Replace(item, ",", ".", 1))
}

var sparseVector = regexp.MustCompile(`^\((\d{1,7}), ?(\[[^\[\]]*\]), ?(\[[^\[\]]*\])\)$`)

// sparseList reads (length,[indices],[values]), and visits only those values.
func sparseList(cell string, visit func(i int, value float64)) (int, error) {
	parts := sparseVector.FindStringSubmatch(cell)
	if parts == nil {
		return 0, ErrNotList
	}
	length, _ := Plain(parts[1])
	var indices, values []float64
	_, badIndices := List(parts[2], func(_ int, index float64) { indices = append(indices, index) })
	_, badValues := List(parts[3], func(_ int, value float64) { values = append(values, value) })
	if badIndices != nil || badValues != nil || len(indices) != len(values) {
		return 0, ErrNotList
	}
	previous := -1.0
	for i, index := range indices {
		if index <= previous || index >= length || index != math.Trunc(index) {
			return 0, ErrNotList
		}
		visit(int(index), values[i])
		previous = index
	}
	return int(length), nil
}
