package dataset

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// payment is a row of a table of edges. An empty label is not known.
type payment struct {
	from, to, amount, time int
	label, split           string
}

const paymentHeader = "source,target,amount,time,label,split\n"

func paymentTable(rows []payment) string {
	return rowsOf(paymentHeader, len(rows), func(i int) string {
		p := rows[i]
		return fmt.Sprintf("u%d,u%d,%d,%d,%s,%s", p.from, p.to, p.amount, p.time, p.label, p.split)
	})
}

// labelsOfEachType has two labels of each.
var labelsOfEachType = map[string][2]string{"class": {"ok", "fraud"}, "number": {"-2.5", "40"}, "tags": {"a", "a|b"}}

// randomPayments has ties, loops, repeats and reverse rows, in no order. The split follows no time.
func randomPayments(random *rand.Rand, count int, labels [2]string) []payment {
	rows := make([]payment, count)
	for i := range rows {
		rows[i] = payment{
			random.IntN(6), random.IntN(6), random.IntN(5) - 2, random.IntN(10),
			labels[random.IntN(2)], []string{"train", "train", "val", "test"}[random.IntN(4)],
		}
	}
	return rows
}

func rowOptions(t testing.TB, table string) Options {
	return Options{EdgeRows: true, Edges: writeFile(t, "payments.csv", table), LabelColumn: "label"}
}

// forModel returns a reader of rows for a model that was trained on some.
func forModel(t *testing.T, change func(*Options), labelType string) func(require.TestingT, []payment) *Graph {
	o := rowOptions(t, paymentTable(randomPayments(rand.New(rand.NewPCG(1, 1)), 80, labelsOfEachType[labelType])))
	o.LabelType = labelType
	change(&o)
	g, _ := loadSums(t, o)
	o = Options{Encoding: stored(t, g.Encoding), Edges: filepath.Join(t.TempDir(), "new.csv")}
	return func(t require.TestingT, rows []payment) *Graph {
		require.NoError(t, os.WriteFile(o.Edges, []byte(paymentTable(rows)), 0o666))
		g, err := Load(context.Background(), o)
		require.NoError(t, err)
		return g
	}
}

func byTimeWith(delay string) func(*Options) {
	return func(o *Options) { o.TimeColumn, o.LabelDelay, o.IgnoreColumns = "time", delay, []string{"split"} }
}

// inputsOf returns all that can reach a row at any depth.
func inputsOf(g *Graph, row int, known map[int]string) string {
	if known[row] == "" {
		var sources []string
		for _, source := range g.Adjacency.SourcesOf(row) {
			sources = append(sources, inputsOf(g, int(source), known))
		}
		slices.Sort(sources)
		known[row] = fmt.Sprint(denseRow(g, row), textKey(sources))
	}
	return known[row]
}

func textKey(texts []string) uint32 { return crc32.ChecksumIEEE([]byte(strings.Join(texts, ";"))) }

func allInputs(g *Graph) (inputs []string) {
	known := map[int]string{}
	for row := range g.Nodes() {
		inputs = append(inputs, inputsOf(g, row, known))
	}
	return inputs
}

func drawPayments(t *rapid.T, labels [2]string) []payment {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	return randomPayments(random, rapid.IntRange(1, 19).Draw(t, "rows"), labels)
}

func flipped(rows []payment, labels [2]string, flips func(row int) bool) []payment {
	rows = slices.Clone(rows)
	for i := range rows {
		if flips(i) {
			rows[i].label = labels[1-slices.Index(labels[:], rows[i].label)]
		}
	}
	return rows
}

func TestARowSeesNothingLaterAndOnlyLabelsThatAreKnown(t *testing.T) {
	for labelType, delay := range map[string]int{"class": 0, "number": 2, "tags": 1} {
		read, labels := forModel(t, byTimeWith(fmt.Sprint(delay)), labelType), labelsOfEachType[labelType]
		rapid.Check(t, func(t *rapid.T) {
			rows := drawPayments(t, labels)
			whole, end := allInputs(read(t, rows)), rapid.SampledFrom(rows).Draw(t, "last row").time
			var want []string
			var cut []payment
			for i, p := range flipped(rows, labels, func(i int) bool { return rows[i].time+delay >= end }) {
				if p.time <= end {
					want, cut = append(want, whole[i]), append(cut, p)
				}
			}
			require.Equal(t, want, allInputs(read(t, cut)))
		})
	}
}

func TestLabelsAreInputsOnlyOnceTheyAreKnown(t *testing.T) {
	labels := labelsOfEachType["class"]
	rows := []payment{{0, 1, 1, 3, "ok", ""}, {0, 2, 1, 3, "ok", ""}, {3, 1, 1, 5, "ok", ""}, {1, 4, 1, 6, "ok", ""}, {4, 5, 1, 1, "ok", ""}}
	for delay, want := range map[string][]int{"": nil, "0": {2, 3}, "2": {3}, "3": nil} {
		read := forModel(t, byTimeWith(delay), "class")
		before, after := allInputs(read(t, rows)), allInputs(read(t, flipped(rows, labels, func(i int) bool { return i == 0 })))
		var changed []int
		for row := range rows {
			if before[row] != after[row] {
				changed = append(changed, row)
			}
		}
		require.Equal(t, want, changed, "--label-delay %q", delay)
	}
}

func TestOnlyTheTrainingLabelsOfOtherRowsAreInputs(t *testing.T) {
	labels := labelsOfEachType["class"]
	untimed := func(o *Options) { o.IgnoreColumns = []string{"time"} }
	splitAcrossTimes := func(o *Options) { o.TimeColumn, o.LabelDelay = "time", "0" }
	for _, change := range []func(*Options){untimed, splitAcrossTimes} {
		read, informs := forModel(t, change, "class"), false
		rapid.Check(t, func(t *rapid.T) {
			rows := drawPayments(t, labels)
			before, own := allInputs(read(t, rows)), rapid.IntRange(0, len(rows)-1).Draw(t, "row")
			require.Equal(t, before, allInputs(read(t, flipped(rows, labels, func(i int) bool { return rows[i].split != "train" }))))
			isCopy := func(i int) bool {
				a, b := rows[i], rows[own]
				return a.amount == b.amount && a.time == b.time && min(a.from, a.to) == min(b.from, b.to) && max(a.from, a.to) == max(b.from, b.to)
			}
			after := allInputs(read(t, flipped(rows, labels, isCopy)))
			require.Equal(t, before[own], after[own])
			informs = informs || !slices.Equal(before, after)
		})
		require.True(t, informs)
	}
}

func TestCopiesOfARowShareItsSplit(t *testing.T) {
	table := "source,target,label\n"
	for _, pair := range town(1) {
		table += fmt.Sprintf("u%d,u%d,%c\nu%[2]d,u%[1]d,%[3]c\n", pair[0], pair[1], 'a'+(pair[0]+pair[1])%2)
	}
	for _, directed := range []bool{false, true} {
		o := rowOptions(t, table)
		o.Directed = directed
		g, _ := loadSums(t, o)
		for row := 0; row < g.Nodes(); row += 2 {
			require.Equal(t, g.Splits[row], g.Splits[row+1])
		}
		require.InDelta(t, 0.6, float64(g.Summary().TrainNodes)/float64(g.Nodes()), 0.1)
		again, _ := loadSums(t, Options{Edges: o.Edges, Encoding: stored(t, g.Encoding)})
		require.Equal(t, allInputs(g), allInputs(again), "prediction finds the training rows")
	}
}

func TestTheEndsOfARowAreToldApart(t *testing.T) {
	const rows = "source,target,label,time,amount\na,b,no,1,-1\na,c,yes,2,1\nc,a,no,3,-1\nb,a,yes,4,1\nb,a,no,5,1\n"
	o := withTables(t, Options{EdgeRows: true, TimeColumn: "time", LabelColumn: "label"}, "id,vip,label\na,1,x\nb,0,y\nc,0,x\n", rows)
	g, notes := loadSums(t, o)
	require.Contains(t, notes, `"label" is named like the rows' label`)
	require.Equal(t, []Split{Train, Train, Train, Validation, Test}, g.Splits)
	require.Equal(t, []float32{1, 0}, denseRow(g, 0)[1:3])
	require.Equal(t, []float32{0, 1}, denseRow(g, 4)[1:3])
	var counts []float64
	histories := denseRow(g, 4)[3:]
	for history := range slices.Chunk(histories, len(histories)/6) {
		counts = append(counts, math.Round(math.Expm1(2*float64(history[0]))))
	}
	require.Equal(t, []float64{1, 2, 1, 1, 2, 1}, counts, "b paying, a paid, b paying a, b paid, a paying, a paying b")
	require.Equal(t, []int32{0, 1, 2, 3}, g.Adjacency.SourcesOf(4))
}

func TestANewRowIsEncodedAsInTheTable(t *testing.T) {
	read, labels := forModel(t, byTimeWith("1"), "class"), labelsOfEachType["class"]
	rapid.Check(t, func(t *rapid.T) {
		rows := drawPayments(t, labels)
		added := drawPayments(t, labels)[0]
		grown := read(t, append(rows, added))
		cells := map[string]any{"source": fmt.Sprint("u", added.from), "target": fmt.Sprint("u", added.to), "amount": added.amount, "time": added.time}
		features, sources, err := read(t, rows).EncodeRow(cells, nil, nil)
		require.NoError(t, err)
		require.Equal(t, denseRow(grown, len(rows)), features)
		require.ElementsMatch(t, grown.Adjacency.SourcesOf(len(rows)), sources)
	})
}

func TestAnEntityWithManyRowsCostsNoMoreThanOthers(t *testing.T) {
	const rows = 30_000 // a cost in their square would take minutes
	o := rowOptions(t, rowsOf("customer,merchant,time,label\n", rows, func(i int) string { return fmt.Sprintf("c%d,m0,%d,%d", i%3, i/2, i%7/6) }))
	o.TimeColumn, o.LabelDelay, o.Bipartite = "time", "0", new(true)
	g, _ := loadSums(t, o)
	require.Less(t, len(g.Adjacency.Sources), 8*rows)
}

func TestDroppedRowsKeepTheOthersNumbers(t *testing.T) {
	o := rowOptions(t, "source,target,label\na,b,x\na,,y\nb,c,y\nc,a,x\na,c,y\n")
	requireRefusal(t, o, "line 3", "--drop-dangling")
	o.DropDangling = true
	g, _ := loadSums(t, o)
	require.Equal(t, []string{"0", "2", "3", "4"}, g.IDs)
}

func TestTheDelayIsReadInTheUnitOfTheTimes(t *testing.T) {
	options := func(time func(int) any, delay string) Options {
		o := rowOptions(t, timedEdges("source,target,label,time\n", func(i int) any { return fmt.Sprint(i%2, ",", time(i)) }))
		o.TimeColumn, o.LabelDelay = "time", delay
		return o
	}
	for want, o := range map[float64]Options{
		0: options(dayOf, "0"), 36 * 3600e6: options(dayOf, "1.5d"), 1800: options(secondOf, "30m"),
		7200e3: options(milliOf, "2h"), 3: options(stepOf, "3"),
	} {
		g, _ := loadSums(t, o)
		require.Equal(t, want, g.Encoding.Rows.Labels.Delay)
	}
	requireRefusal(t, options(dayOf, "30"), "30d")
	requireRefusal(t, options(stepOf, "30d"), "do not say their unit")
	requireRefusal(t, options(dayOf, "-1d"), "give 0, or a number")
}

func TestMistakesWithRowsAreRefused(t *testing.T) {
	table := paymentTable(randomPayments(rand.New(rand.NewPCG(1, 1)), 40, labelsOfEachType["class"]))
	for words, change := range map[string]func(*Options){
		"needs --time-column":   func(o *Options) { o.LabelDelay = "0" },
		"is a feature":          func(o *Options) { o.WeightColumn = "amount" },
		`"when"`:                func(o *Options) { o.TimeColumn = "when" },
		`--ignore-columns "no"`: func(o *Options) { o.IgnoreColumns = []string{"no"} },
		"--task edge":           func(o *Options) { o.Edges, o.LabelColumn = "", "" },
	} {
		o := rowOptions(t, table)
		change(&o)
		requireRefusal(t, o, words)
	}
	o := rowOptions(t, table)
	byTimeWith("0")(&o)
	g, _ := loadSums(t, o)
	for column, words := range map[string]string{"label": "--label-delay", "time": "see their future", "amount": "lacks columns"} {
		requireRefusal(t, Options{Encoding: g.Encoding, Edges: writeFile(t, "new.csv", strings.Replace(table, column, "other", 1))}, words)
	}
	requireRefusal(t, Options{Encoding: g.Encoding, Edges: o.Edges, LabelDelay: "5"}, "another delay")
}

func TestAColumnThatIsTheRowsLabelInAnotherFormIsFound(t *testing.T) {
	g, _ := loadSums(t, rowOptions(t, rowsOf("source,target,rating,label\n", 200, func(i int) string {
		return fmt.Sprintf("u%d,u%d,%d,%t", i%17, i%23, i*7%21-10, i*7%21 < 10)
	})))
	require.Contains(t, strings.Join(g.Warnings, "\n"), `column "rating" is a likely leak`)
}

// loadSums is load for features that sum up rows, whose layout does not follow their density: labels decide that.
func loadSums(t testing.TB, o Options) (*Graph, string) {
	t.Helper()
	var notes strings.Builder
	o.Notes = &notes
	g, err := Load(t.Context(), o)
	require.NoError(t, err)
	_, finite := graph.Inspect(g.Features.Values)
	require.True(t, finite)
	require.Equal(t, []int{g.Nodes(), g.Encoding.Width()}, []int{g.Features.Rows, g.Features.Cols})
	return g, notes.String()
}
