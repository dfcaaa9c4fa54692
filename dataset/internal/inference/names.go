package inference

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// vocabulary is a set of words that matches their plurals too.
type vocabulary map[string]bool

func vocabularyOf(words string) vocabulary {
	v := vocabulary{}
	for word := range strings.FieldsSeq(words) {
		v[root(word)] = true
	}
	return v
}

func (v vocabulary) has(word string) bool       { return v[root(word)] }
func (v vocabulary) hasAny(words []string) bool { return slices.ContainsFunc(words, v.has) }

// root is equal for the singular and the plural of some words, however they are joined: order_details and OrderDetail.
func root(words ...string) string {
	const shortest = 3
	joined := strings.NewReplacer("people", "person", "children", "child").Replace(strings.Join(words, ""))
	for len(joined) > shortest && strings.ContainsAny(joined[len(joined)-1:], "se") {
		joined = joined[:len(joined)-1]
	}
	if stem, cut := strings.CutSuffix(joined, "y"); cut && len(stem) >= shortest {
		return stem + "i"
	}
	return joined
}

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

func isPlural(word string) bool {
	return strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us")
}

// wordsOf splits a name in any style into words in lower case, without digits.
func wordsOf(name string) (words []string) {
	for _, word := range wordPattern.FindAllString(acronymEnd.ReplaceAllString(name, "$1 $2"), -1) {
		words = append(words, table.Fold(word))
	}
	return words
}

var (
	wordPattern = regexp.MustCompile(`\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+`)
	acronymEnd  = regexp.MustCompile(`(\p{Lu})(\p{Lu}\p{Ll})`)
)

// keyMark is how surely a name says that its column is a key.
type keyMark int

const (
	unmarked keyMark = iota
	likeCode         // as order_no is, which may also be a category or a count
	likeKey
)

var (
	keyMarks = map[string]keyMark{
		"id": likeKey, "key": likeKey, "uuid": likeKey, "guid": likeKey, "fk": likeKey, "pk": likeKey, "sk": likeKey,
		"code": likeCode, "cd": likeCode, "no": likeCode, "nr": likeCode, "num": likeCode, "number": likeCode, "ref": likeCode,
	}
	// endLikeKeys are words that only look like userid and custkey.
	endLikeKeys = vocabularyOf(`paid prepaid unpaid postpaid repaid grid valid invalid void bid android hybrid fluid liquid solid acid
		lipid rapid humid kid raid pyramid covid asteroid thyroid opioid steroid medicaid monkey hockey turkey donkey whiskey jockey`)
	// tableMarks say what kind of file or table one is, and not what its rows are.
	tableMarks = vocabularyOf("tbl tb t dim d fact fct f dbo public stg raw df data dataset table master list info export dump train all")
	// linkWords join a role to its noun, as in ship_to and created_by.
	linkWords = vocabularyOf("by to from via of for with on at in")
)

// splitKeyName returns what a column's name says beside that it is a key: owner, user for OwnerUserId.
func splitKeyName(words []string) (stem []string, mark keyMark) {
	end := len(words)
	for end > 1 && tables.IsRoleWord(words[end-1]) { // account_id_from
		end--
	}
	if end == 0 {
		return nil, unmarked
	}
	word := words[end-1]
	if mark = keyMarks[word]; mark != unmarked {
		return slices.Concat(words[:end-1], words[end:]), mark
	}
	if keyMarks[words[0]] == likeKey && words[0] != "key" { // id_customer
		return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return keyMarks[word] == likeKey }), likeKey
	}
	for _, glued := range []string{"id", "key"} {
		if noun, cut := strings.CutSuffix(word, glued); cut && !endLikeKeys.has(word) {
			return slices.Concat(words[:end-1], []string{noun}, words[end:]), likeKey
		}
	}
	return words, unmarked
}

// nounsOf returns what each table's rows are: order, items for olist_order_items_dataset.
func nounsOf(names []string) [][]string {
	nouns, firsts, whole := make([][]string, len(names)), map[string]int{}, vocabulary{}
	for i, name := range names {
		words := wordsOf(name[strings.LastIndex(name, ".")+1:])
		if len(words) == 0 {
			words = wordsOf(name)
		}
		for len(words) > 1 && tableMarks.has(words[0]) {
			words = words[1:]
		}
		for len(words) > 1 && tableMarks.has(last(words)) {
			words = words[:len(words)-1]
		}
		if nouns[i] = words; len(words) > 1 {
			firsts[words[0]]++
		}
		whole[root(words...)] = true
	}
	for i, words := range nouns {
		// Most tables may begin with the database's name. With that of another table, they are its details.
		if len(words) > 1 && firsts[words[0]] > 1 && 2*firsts[words[0]] > len(names) && !whole.has(words[0]) {
			nouns[i] = words[1:]
		}
	}
	return nouns
}

// withoutPrefix returns the words of each of a table's columns, without an abbreviation that all begin with: o_custkey.
func withoutPrefix(names []string) [][]string {
	const longest = 3
	all, prefixed := make([][]string, len(names)), len(names) > 1
	for i, name := range names {
		all[i] = wordsOf(name)
		prefixed = prefixed && len(all[i]) > 1 && len(all[i][0]) <= longest && all[i][0] == all[0][0] && keyMarks[all[i][0]] == unmarked
	}
	for i := 0; prefixed && i < len(all); i++ {
		all[i] = all[i][1:]
	}
	return all
}
