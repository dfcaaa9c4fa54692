package tables

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// verdict is what a column's labels look like.
type verdict struct {
	kind graph.LabelType
	// doubt, if set, says why they may as well be classes. It reads on from the column's name.
	doubt string
}

var (
	asClasses = verdict{kind: graph.ClassLabel}
	asNumbers = verdict{kind: graph.NumberLabel}
	asTags    = verdict{kind: graph.TagLabels}
)

// Words in a column's name that say what many whole numbers are.
var (
	classWords    = strings.Fields("class classes category categories cluster community group segment type topic")
	quantityWords = strings.Fields("age amount count total sum price cost revenue sale spend income salary value score view pageview visit " +
		"click follower traffic duration day hour minute second quantity qty population size weight height length distance")
)

// judge tells what labels are, none of which stands for "not known".
func (l labelSpellings) judge(f *columns.Field) verdict {
	const fewWords = 2 // that stand among numbers where there is none
	counts, words, decorated := map[float64]int{}, 0, false
	for label, count := range l {
		value, err := f.Sheet.Notation.Number(label)
		if errors.Is(err, table.ErrAmbiguous) {
			value, err = table.Notation{}.Number(strings.NewReplacer(",", "", ".", "").Replace(label))
		}
		if err != nil {
			words++
			continue
		}
		counts[value] += count
		decorated = decorated || !isPlainNumber(label)
	}
	if words > 0 {
		if v := l.judgeLists(); v != asClasses || words > fewWords && 10*words > len(l) {
			return v
		}
	}
	padded := func(label string) bool { return len(label) > 1 && label[0] == '0' && columns.IsDigits(label) }
	if slices.ContainsFunc(slices.Collect(maps.Keys(l)), padded) {
		return asClasses
	}
	return judgeNumbers(f.Name, counts, decorated)
}

// judgeNumbers takes how many nodes have each value. decorated says that some have marks, as 1,200 or $5.
func judgeNumbers(column string, counts map[float64]int, decorated bool) verdict {
	const (
		fewFractions, fewValues = 5, 20
		manyNodesEach           = 5
	)
	values := slices.Sorted(maps.Keys(counts))
	sizes := make([]int, len(values))
	for i, value := range values {
		sizes[i] = counts[value]
	}
	fractions := slices.ContainsFunc(values, func(value float64) bool { return value != math.Trunc(value) })
	repeat := 2*len(values) <= graph.Sum(sizes)
	switch {
	case len(values) <= 2, repeat && (table.NamesCode(column) || hasWord(column, classWords)):
		return asClasses
	case fractions && (!repeat || len(values) > fewValues):
		return asNumbers
	case fractions && len(values) > fewFractions:
		return verdict{graph.NumberLabel, "has a few fractions that repeat"}
	case len(values) <= fewValues:
		return asClasses
	case decorated, hasWord(column, quantityWords):
		return asNumbers
	}

	// Classes are numbered without gaps, and the size of one says nothing of the next one's.
	// Amounts leave gaps in their tails, and their histogram is smooth.
	filled := float64(len(values)) / (values[len(values)-1] - values[0] + 1)
	smooth := autocorrelation(sizes) > 0.5
	switch {
	case filled == 1 && (values[0] == 0 || values[0] == 1):
		return asClasses
	case filled < 0.5 && (smooth || !repeat), values[1] < 0:
		return asNumbers
	case !smooth && slices.Sorted(slices.Values(sizes))[len(sizes)/2] >= manyNodesEach:
		return asClasses
	}
	return verdict{graph.NumberLabel, "has many different whole numbers"}
}

// autocorrelation is that of the sizes' logarithms with the next one's, or 0 if all are alike.
func autocorrelation(sizes []int) float64 {
	logs := make([]float64, len(sizes))
	for i, size := range sizes {
		logs[i] = math.Log(float64(size))
	}
	mean := graph.Sum(logs) / float64(len(logs))
	var products, squares float64
	for i := range logs {
		logs[i] -= mean
		squares += logs[i] * logs[i]
		if i > 0 {
			products += logs[i] * logs[i-1]
		}
	}
	return products / max(squares, 1e-9)
}

// judgeLists tells tags from classes whose names hold a separator. In a path such as Toys|Cars, and
// in a name such as "Salem, OR", no part that begins one label comes later in another.
func (l labelSpellings) judgeLists() verdict {
	separator := l.separator()
	first, later, lengths, labelsWith := map[string]bool{}, map[string]bool{}, map[int]bool{}, map[string]int{}
	lists, fractions := 0, false
	for label := range l {
		items := columns.SplitItems(label, separator)
		lengths[len(items)] = true
		if columns.InBrackets(label) {
			lists++
		}
		for i, item := range items {
			labelsWith[item]++
			fractions = fractions || columns.IsFraction(item)
			if i == 0 {
				first[item] = true
			} else if item != items[0] {
				later[item] = true
			}
		}
	}
	bracketed, moving := 2*lists > len(l), 0
	for item := range later {
		if first[item] {
			moving++
		}
	}
	shared := slices.ContainsFunc(slices.Collect(maps.Values(labelsWith)), func(labels int) bool { return labels > 1 })
	switch width, most := l.multiHot(separator); {
	case width > 0 && most > 1:
		return asTags
	case len(later) == 0 && l.shuffleWords():
		return verdict{graph.TagLabels, "has words that occur alone and together in any order, but tags need | or ; between them"}
	case width > 0, len(later) == 0, l.areRanges(), !bracketed && (l.repeatParts(separator) || l.areTree(separator)):
		return asClasses
	case bracketed && fractions && len(lengths) == 1:
		return verdict{graph.TagLabels, "has lists of fractions, of which only one could be learnt as a number"}
	case bracketed, separator != "," && moving > 0:
		return asTags
	case separator == "," && moving > 1 && 4*moving >= len(later):
		return verdict{graph.TagLabels, "has commas between words that also occur apart"}
	case separator != "," && shared && len(lengths) > 1:
		return verdict{graph.TagLabels, "has parts between " + separator + " that may be the steps of a path"}
	}
	return asClasses
}

// shuffleWords reports whether some labels are like "red blue", "blue red" and "red".
func (l labelSpellings) shuffleWords() bool {
	orders := map[string]string{} // by the sorted words
	for label := range l {
		words := strings.Fields(label)
		sorted, order := strings.Join(slices.Sorted(slices.Values(words)), " "), strings.Join(words, " ")
		if other, seen := orders[sorted]; seen && other != order && slices.ContainsFunc(words, func(word string) bool { return l[word] > 0 }) {
			return true
		}
		orders[sorted] = order
	}
	return false
}

// areRanges reports whether the labels are bins such as [0, 10] and [10, 20]: each begins where another ends.
func (l labelSpellings) areRanges() bool {
	var ranges [][2]float64
	for label := range l {
		first, second, _ := strings.Cut(strings.Trim(label, "[]()"), ",")
		low, isLow := table.Plain(strings.TrimSpace(first))
		high, isHigh := table.Plain(strings.TrimSpace(second))
		if !isLow || !isHigh {
			return false
		}
		ranges = append(ranges, [2]float64{low, high})
	}
	slices.SortFunc(ranges, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for i := 1; i < len(ranges); i++ {
		if ranges[i][0] != ranges[i-1][1] {
			return false
		}
	}
	return true
}

// repeatParts reports whether the labels are pairs in which a part may come twice, as in A|A and A|G. A tag does not.
func (l labelSpellings) repeatParts(separator string) (repeats bool) {
	for label := range l {
		parts := columns.SplitItems(label, separator)
		if len(parts) != 2 {
			return false
		}
		repeats = repeats || parts[0] == parts[1]
	}
	return repeats
}

// areTree reports whether the labels are paths from several branching roots, in which a part always follows the same one.
func (l labelSpellings) areTree(separator string) bool {
	parents, roots := map[string]string{}, map[string]bool{}
	for label := range l {
		parts, parent := columns.SplitItems(label, separator), ""
		for _, part := range parts {
			if known, seen := parents[part]; seen && known != parent {
				return false
			}
			parents[part], parent = parent, part
		}
		if len(parts) > 1 {
			roots[parts[0]] = true
		}
	}
	return len(roots) > 1
}

// example returns the commonest label, or for tags the commonest with several.
func (l labelSpellings) example(kind graph.LabelType) string {
	separator := l.separator()
	parts := func(label string) int {
		if kind != graph.TagLabels {
			return 0
		}
		return min(len(columns.SplitItems(label, separator)), 2)
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(l)), func(a, b string) int {
		return cmp.Or(parts(a)-parts(b), l[a]-l[b], cmp.Compare(b, a))
	})
}
