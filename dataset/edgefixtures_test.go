package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// townSize is the number of nodes in the graph that the tests of edge tables save in many ways.
const townSize = 80

// town returns the distinct pairs of a random graph in which every node has an edge.
func town(seed uint64) (pairs [][2]int) {
	random, seen := rand.New(rand.NewPCG(seed, 1)), map[[2]int]bool{}
	for i := 0; len(pairs) < 3*townSize; i++ {
		a, b := i%townSize, random.IntN(townSize)
		if key := [2]int{min(a, b), max(a, b)}; a != b && !seen[key] {
			seen[key] = true
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}

// rowsOf writes a header, unless it is empty, and count lines.
func rowsOf(header string, count int, line func(i int) string) string {
	var text strings.Builder
	if header != "" {
		fmt.Fprintln(&text, header)
	}
	for i := range count {
		fmt.Fprintln(&text, line(i))
	}
	return text.String()
}

// pairRows writes each pair by a format whose arguments are the source, the target, the row's number and scatter(row).
func pairRows(header, format string, pairs [][2]int) string {
	return rowsOf(header, len(pairs), func(i int) string {
		line, _, _ := strings.Cut(fmt.Sprintf(format+"\n%[4]d", pairs[i][0], pairs[i][1], i, scatter(i)), "\n")
		return line
	})
}

// scatter looks like an amount from 0 to 6.
func scatter(i int) int { return i * i % 13 % 7 }

func townNodes(idFormat string) string {
	return rowsOf("id,label", townSize, func(i int) string { return fmt.Sprintf(idFormat+",%c", i, 'a'+i%2) })
}

// edgesAlone are the options of a task without a table of nodes.
func edgesAlone(t testing.TB, edges string) Options {
	return Options{Edges: writeFile(t, "edges.csv", edges), LabelsOptional: true}
}

// ratings returns who of some users, counted from 1, rated which of some items. Each of either has a rating.
func ratings(users, items int) (pairs [][2]int) {
	for user := range users {
		for i := range 5 {
			pairs = append(pairs, [2]int{1 + user, 1 + (3*user+7*i)%items})
		}
	}
	return pairs
}

// drawID picks the id at one end of an edge.
type drawID func(random *rand.Rand) int

func even(ids int) drawID { return func(random *rand.Rand) int { return random.IntN(ids) } }

// skewed has favourites, which the seed chooses.
func skewed(ids int, seed uint64) drawID {
	order := rand.New(rand.NewPCG(seed, 2)).Perm(ids)
	return func(random *rand.Rand) int { return order[int(float64(ids)*math.Pow(random.Float64(), 3))] }
}

// drawPairs returns 4,000 distinct pairs whose ends are drawn apart, so some are loops.
func drawPairs(seed uint64, source, target drawID) (pairs [][2]int) {
	random, seen := rand.New(rand.NewPCG(seed, 1)), map[[2]int]bool{}
	for len(pairs) < 4000 {
		if pair := [2]int{source(random), target(random)}; !seen[pair] {
			seen[pair] = true
			pairs = append(pairs, pair)
		}
	}
	return pairs
}
