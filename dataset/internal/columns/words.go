package columns

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

const (
	// Words are hashed into a power of two of features, about four for each that recurs.
	minWordFeatures, maxWordFeatures = 64, 4096
	// maxRowWordFeatures is for rows, whose features have weights in each of several relations.
	maxRowWordFeatures = 1024
	// fullWords is how many items of a cell weigh 1 each. More share that length, so that no essay drowns the other columns.
	fullWords = 16
	// sentenceWords in a cell are more than a name has.
	sentenceWords = 6
)

// wordsIn yields the runs of letters and digits in a text, in lower case. In the scripts that are written without
// spaces, each character is one. Stored models rely on this.
func wordsIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }
		for run := range strings.FieldsFuncSeq(strings.ToLower(norm.NFC.String(text)), between) {
			for run != "" {
				end := strings.IndexFunc(run, isUnspaced)
				switch end {
				case -1:
					end = len(run)
				case 0:
					_, end = utf8.DecodeRuneInString(run)
				}
				if !yield(run[:end]) {
					return
				}
				run = run[end:]
			}
		}
	}
}

// isUnspaced names ranges, and not Unicode's tables, which grow with Go's releases.
func isUnspaced(r rune) bool {
	thai, kana, han := r >= 0x0e00 && r <= 0x0eff, r >= 0x3040 && r <= 0x30ff, r >= 0x3400 && r <= 0x9fff
	return thai || kana || han
}

// isFreeText reports whether some cells are phrases that share their words, and not codes, names or a few categories.
func (t *fitter) isFreeText(name string, sample []string) bool {
	const phraseWords, fewPhrases = 3, 50
	words, cellsWith := 0, map[string]int{}
	for _, cell := range sample {
		own := slices.Collect(wordsIn(cell))
		own = slices.DeleteFunc(own, func(word string) bool { return !strings.ContainsFunc(word, unicode.IsLetter) })
		words += len(own)
		slices.Sort(own)
		for _, word := range slices.Compact(own) {
			cellsWith[word]++
		}
	}
	telling := 0
	for _, cells := range cellsWith {
		if cells > 1 && cells < len(sample) {
			telling++
		}
	}
	length := float64(words) / float64(len(sample))
	spaced := func(cell string) bool {
		return strings.ContainsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || isUnspaced(r) || r == '>' })
	}
	if telling < 2 || length < 1.5 || !Most(sample, spaced) {
		return false
	}
	if !hardlyRepeats(t.known) {
		distinct, _ := CountValues(t.known, maxCategories)
		return length >= phraseWords && distinct > maxCategories || length >= sentenceWords && distinct > fewPhrases
	}
	// The words of a proper name all begin with a capital.
	common := func(cell string) bool {
		return slices.ContainsFunc(strings.Fields(cell)[1:], func(word string) bool {
			first, _ := utf8.DecodeRuneInString(word)
			return unicode.IsLower(first)
		})
	}
	return length >= sentenceWords || !onlyNames(name, sample) ||
		length >= phraseWords && (table.NamesHeadline(name) || Most(sample, common))
}

// fitWords takes the width from the words that training sees more than once.
func (t *fitter) fitWords(f *Field) Decision {
	const enoughCells = 20_000
	widest := maxWordFeatures
	if t.nodes.OfRows {
		widest = maxRowWordFeatures
	}
	counts, recurring, cells := map[string]int{}, 0, 0
	for node := 0; node < len(t.cells) && cells < enoughCells && 4*recurring < widest; node++ {
		if table.Missing(t.cells[node]) || !t.nodes.MayFit(node) {
			continue
		}
		cells++
		for word := range wordsIn(t.cells[node]) {
			counts[word]++
			if counts[word] == 2 {
				recurring++
			}
		}
	}
	width := min(max(1<<bits.Len(uint(4*recurring)), minWordFeatures), widest)
	return Decision{
		Column: &Column{Name: f.Name, Kind: KindWords, Width: width},
		Words:  fmt.Sprintf("free text, its words hashed into %d features", width),
	}
}

// hash returns the feature of a text.
func (c *coder) hash(text string) int32 { return int32(uint64(TextKey(0, text)) % uint64(c.Width)) }

func (c *coder) encodeWords(row *graph.Features, cell string) {
	if table.Missing(cell) {
		return
	}
	var features []int32
	for word := range wordsIn(cell) {
		features = append(features, c.hash(word))
	}
	c.putEach(row, features)
}

// putEach sets each of n distinct features to min(1, √(fullWords/n)).
func (c *coder) putEach(row *graph.Features, features []int32) {
	slices.Sort(features)
	features = slices.Compact(features)
	value := float32(min(1, math.Sqrt(fullWords/float64(len(features)))))
	for _, feature := range features {
		c.put(row, int(feature), value)
	}
}
