package tables

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// What the names of an edge table's columns say.

var (
	sourceNames = []string{"source", "src", "from", "sourceId", "sourceNodeId", "srcId", "fromId", "fromNodeId", "startId"}
	targetNames = []string{"target", "dst", "to", "targetId", "targetNodeId", "dstId", "toId", "toNodeId", "endId", "destination", "dest"}
	// tripleEnds are the ends of a knowledge graph's triples. One alone may mean something else.
	tripleEnds = [][2]string{{"head", "tail"}, {"subject", "object"}, {"headId", "tailId"}, {"h", "t"}, {"s", "o"}}

	// idWords say that a column holds ids, but not of what.
	idWords = strings.Fields("id ids key code no nr num number idx index name node vertex")
	// roleWords say which end of an edge a node is, or what it is to the node at the other end, which is of its own kind.
	roleWords = strings.Fields(`source target src dst from to start end origin orig dest destination left right first second
		one two other in out head tail a b x y i j u v sender receiver recipient payer payee beneficiary counterparty caller callee
		citing cited follower followee followed following follows friend neighbor neighbour parent child manager boss supervisor
		winner loser home away rater ratee referrer referred partner peer contact related similar linked next previous
		mother father spouse reply`)
	// personWords name who rates, buys, visits or writes.
	personWords = strings.Fields(`user customer client member account person people employee emp student patient author player
		creator owner admin`)
	// thingWords name what people rate, buy, visit or write.
	thingWords = strings.Fields(`item product movie film book song track artist album game anime video article post page ad
		merchant store shop business restaurant place venue location tag word subject topic genre category paper course job
		recipe device group disease drug isbn asin sku`)
	// amountWords name numbers and times that describe an edge.
	amountWords = strings.Fields(`weight amount value count total sum price cost rating score rank distance duration length
		quantity qty age years year month day hour time timestamp ts date frequency freq strength minutes seconds plays`)
)

var wordPattern = regexp.MustCompile(`\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+`)

// wordsOf splits a name into words in lower case, without digits and idWords: fromUser_id2 is from, user.
func wordsOf(name string) []string {
	words := wordPattern.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
		if stem, cut := strings.CutSuffix(words[i], "id"); cut && len(stem) > 1 {
			words[i] = stem
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return slices.Contains(idWords, word) })
}

// hasWord reports whether a name has one of some words, or its plural.
func hasWord(name string, among []string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return isAmong(word, among) })
}

func isAmong(word string, among []string) bool {
	return slices.Contains(among, word) || slices.Contains(among, strings.TrimSuffix(word, "s"))
}

// kindIn returns what a column's name says that its nodes are: "account" for from_account_id, and "" for payer.
func kindIn(name string) string {
	return strings.Join(slices.DeleteFunc(wordsOf(name), func(word string) bool { return isAmong(word, roleWords) }), "")
}

// namesOneKind reports whether two names differ only in their roles: node1 and node2, payer_id and payee_id.
func namesOneKind(first, second string) bool {
	usersAndItems := table.Fold(first) == "u" && table.Fold(second) == "i"
	return kindIn(first) == kindIn(second) && !usersAndItems
}

// namesRole reports whether a name is a role and no more: friend_id, but not parent_company.
func namesRole(name string) bool { return kindIn(name) == "" && hasWord(name, roleWords) }

// namesKey reports whether a name is like id, user_id or productKey.
func namesKey(name string) bool {
	return table.NamesCode(name) && (strings.HasSuffix(table.Fold(name), "id") || strings.HasSuffix(table.Fold(name), "key"))
}

// namesTwoEntities reports whether two names are keys of different nouns, unlike author_id and coauthor_id,
// or user_id and blocked_id.
func namesTwoEntities(first, second string) bool {
	entity := func(name, other string) bool {
		return namesKey(name) && !strings.Contains(kindIn(other), kindIn(name)) && !strings.HasSuffix(kindIn(name), "ed") &&
			!hasWord(name, roleWords)
	}
	return entity(first, second) && entity(second, first)
}

// namesPersonAndThing reports whether two names are like user_id and post_id, in either order.
func namesPersonAndThing(first, second string) bool {
	return hasWord(first, personWords) && namesThing(second) || namesThing(first) && hasWord(second, personWords)
}

// namesThing reports whether a name is like post_id or movie_title, but not post_author_id or store_manager.
func namesThing(name string) bool { return hasWord(name, thingWords) && !endsInPerson(name) }

// endsInPerson reports whether a name's last word, which says what it is, is a person.
func endsInPerson(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && (isAmong(words[len(words)-1], personWords) || words[len(words)-1] == "manager")
}

// namesAmount reports whether a name is one of amountWords and no more.
func namesAmount(name string) bool { return slices.Contains(amountWords, table.Fold(name)) }

// namesSiblings reports whether two columns are numbered alike: friend1 and friend2, or target and target_b.
func namesSiblings(first, second string) bool {
	stem := func(name string) string {
		return strings.Join(slices.DeleteFunc(wordsOf(name), func(word string) bool { return len(word) == 1 }), "")
	}
	return stem(first) != "" && stem(first) == stem(second)
}

// automaticName matches what pandas, R, Spark, Polars and spreadsheets call a column that has no name.
var automaticName = regexp.MustCompile(`(?i)^(v|x|_c|col|column|field|var)?[ _]?[0-9]+$`)

// neo4jEnd matches the header of Neo4j's import files, in which an end may name its range of ids: :START_ID(Person).
var neo4jEnd = regexp.MustCompile(`(?i):(START|END)_ID(?:\((.+)\))?$`)

// idSpace returns the range of ids that Neo4j's name for an end gives, or "".
func idSpace(name string) string {
	if match := neo4jEnd.FindStringSubmatch(name); match != nil {
		return match[2]
	}
	return ""
}
