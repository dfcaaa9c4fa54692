package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

// purchase is a row of a table of pairs.
type purchase struct {
	user, item int
	split      string
}

const shoppers, wares, genres = 200, 400, 10

// purchases has each user buy within one genre, which is an item's number modulo genres.
// The later half of the items is new: no pair of theirs is for training.
func purchases() (rows []purchase) {
	const old = wares / genres / 2
	random := rand.New(rand.NewPCG(1, 2))
	for user := range shoppers {
		for i, place := range random.Perm(old)[:5] {
			if i < 2 {
				place += old
			}
			rows = append(rows, purchase{user, place*genres + user%genres, []string{"test", "val", "train", "train", "train"}[i]})
		}
	}
	return rows
}

// shop writes a table for each kind, in which only the items' genre tells anything. Its users' ids look like formulas.
func shop(t *testing.T, rows []purchase) dataset.Options {
	users, items, pairs := "user_id,age\n", "item_id,genre,age\n", "user_id,item_id,split\n"
	for user := range shoppers {
		users += fmt.Sprintf("=%d,%d\n", user, 20+user*7%47)
	}
	for item := range wares {
		items += fmt.Sprintf("%d,genre %d,%d\n", item, item%genres, item*11%13)
	}
	for _, row := range rows {
		pairs += fmt.Sprintf("=%d,%d,%s\n", row.user, row.item, row.split)
	}
	return dataset.Options{
		Nodes: string(write(t, "items.csv", items)), MoreNodes: []string{string(write(t, "users.csv", users))},
		Edges: string(write(t, "purchases.csv", pairs)),
	}
}

const briefRanking = "--task recommend --hidden 32 --embedding-size 16 --lr 0.03 --workers 1"

func shopFlags(data dataset.Options) []any {
	return []any{
		"--nodes", runfolder.Folder(data.Nodes), "--nodes", runfolder.Folder(data.MoreNodes[0]), "--edges", runfolder.Folder(data.Edges),
	}
}

func records(t *testing.T, text string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows
}

func ranked(t *testing.T, r predict.Ranking) [][]string {
	var out strings.Builder
	require.NoError(t, r.Write(t.Context(), &out, io.Discard))
	return records(t, out.String())
}

func (r result) recommendations() [][]string {
	return records(r.t, string(read(r.t, string(r.path("recommendations.csv")))))
}

func lastNumber(row []string) float64 {
	value, _ := strconv.ParseFloat(row[len(row)-1], 64)
	return value
}

// sameLists lets targets of nearly the same score change places.
func sameLists(t *testing.T, want, got [][]string) {
	require.Equal(t, want[0], got[0])
	require.Len(t, got, len(want))
	moved := 0
	for i := 1; i < len(want); i++ {
		require.Equal(t, want[i][:2], got[i][:2])
		require.InDelta(t, lastNumber(want[i]), lastNumber(got[i]), 1e-3*max(1, math.Abs(lastNumber(want[i]))), want[i])
		if want[i][2] != got[i][2] {
			moved++
		}
	}
	require.LessOrEqual(t, moved, len(want)/20)
}

func TestColumnsHelpItemsWithFewPairs(t *testing.T) {
	rows := purchases()
	data := shop(t, rows)
	run := train(t, briefRanking, shopFlags(data), "--epochs 40 --k 3")
	summary, lists := run.summary(), run.recommendations()
	require.InDelta(t, math.Log(33), run.losses(runfolder.Teacher)[0], 0.1, "a target among 32 negative samples, by chance")
	require.Greater(t, summary.Baselines["spectral"].TeacherLead.Low, 0.1)
	require.Empty(t, summary.Warnings)
	require.Contains(t, string(read(t, run.Report())), "Test pairs found")

	t.Run("the summary scores the file", func(t *testing.T) {
		require.Equal(t, []string{"source", "rank", "target", "score"}, lists[0])
		require.Len(t, lists, 1+20*shoppers)
		var recall, ndcg float64
		for _, row := range rows {
			list := lists[1+20*row.user:][:20]
			require.Equal(t, fmt.Sprint("'=", row.user), list[0][0])
			if at := slices.IndexFunc(list, func(cells []string) bool { return cells[2] == strconv.Itoa(row.item) }); at >= 0 {
				require.Equal(t, "test", row.split)
				recall, ndcg = recall+1.0/shoppers, ndcg+1/math.Log2(float64(at+2))/shoppers
			}
		}
		require.InDelta(t, recall, *summary.Teacher.Test.By("recall"), 1e-6)
		require.InDelta(t, ndcg, *summary.Teacher.Test.By("ndcg"), 1e-6)
	})

	source := predict.Table{Source: predict.Source{Model: run.Model(runfolder.Teacher), Data: data}}
	t.Run("predict repeats it, whichever table comes first", func(t *testing.T) {
		sameLists(t, lists, ranked(t, predict.Ranking{Table: source, Top: 20}))
		swapped := source
		swapped.IDs, swapped.Data.Nodes, swapped.Data.MoreNodes = []string{"user_id:=7"}, data.MoreNodes[0], []string{data.Nodes}
		sameLists(t, slices.Concat(lists[:1], lists[1+20*7:][:3]), ranked(t, predict.Ranking{Table: swapped, Top: 3}))
	})

	t.Run("a new user and an item find their genre", func(t *testing.T) {
		for column, r := range map[int]predict.Ranking{2: {Neighbours: []string{"4", "item_id:14"}}, 1: {Similar: "item_id:4"}} {
			r.Table, r.Top = source, 10
			for _, row := range ranked(t, r)[1:] {
				item, _ := strconv.Atoi(row[column])
				require.True(t, item%genres == 4 && item != 4, row)
			}
		}
	})

	t.Run("the export has every term of a score", func(t *testing.T) {
		out := string(run.path("model.onnx"))
		command(t, "export --format onnx --out", runfolder.Folder(out), run).ends(fault.Done)
		model, err := models.Load(source.Model)
		require.NoError(t, err)
		graph, err := model.LoadGraph(t.Context(), data)
		require.NoError(t, err)
		outputs, err := model.Logits(t.Context(), graph)
		require.NoError(t, err)
		users, usersErr := parquet.ReadFile[runfolder.EmbeddingWithKind](out + ".sources.parquet")
		items, itemsErr := parquet.ReadFile[runfolder.EmbeddingWithKind](out + ".targets.parquet")
		require.Equal(t, []error{nil, nil}, []error{usersErr, itemsErr})
		for _, row := range lists[1:21] {
			item, _ := strconv.Atoi(row[2])
			var score float32
			for i, value := range users[0].Embedding {
				score += value * items[item].Embedding[i]
			}
			for i, value := range outputs[:16] {
				score += model.Scoring.Learned * value * outputs[(shoppers+item)*16+i]
			}
			require.InDelta(t, lastNumber(row), score, 1e-3)
		}
		command(t, "export --format gexf --out x.gexf", run).ends(fault.BadInput).says("recommendations.csv")
	})
}

func TestScramblingTestPairsChangesNoWeightAndNoList(t *testing.T) {
	edges := func(rows []purchase) []any { return []any{"--edges", runfolder.Folder(shop(t, rows).Edges)} }
	rows := purchases()
	for i := range rows {
		rows[i].item %= wares / 2 // no new items, which only columns could find
	}
	run := train(t, briefRanking, edges(rows), "--epochs 3 --k 2")
	for user := range shoppers / 2 { // a user's first row is for the test
		a, b := &rows[5*user], &rows[5*(shoppers-1-user)]
		a.item, b.item = b.item, a.item
	}
	scrambled := train(t, briefRanking, edges(rows), "--epochs 3 --k 2")
	run.sameModels(scrambled)
	require.Equal(t, run.recommendations(), scrambled.recommendations())
	require.Less(t, scrambled.summary().Teacher.TestScore.High, run.summary().Teacher.TestScore.Low)

	// Without columns there is nothing to add to the projection.
	summary := run.summary()
	require.Equal(t, summary.Baselines["spectral"].Test, summary.Teacher.Test)
	require.Empty(t, summary.Warnings)
}

func TestRecommendationsDoNotDependOnTheLayout(t *testing.T) {
	out := newResult(t)
	command(t, "sweep", briefRanking, shopFlags(shop(t, purchases())), "--epochs 8 --metric ndcg --k 1,4 --out", out).ends(fault.Done)
	rows, err := out.Sweep().Read()
	require.NoError(t, err)
	require.Contains(t, string(read(t, string(out.path("sweep.csv")))), "teacher_test_ndcg")
	one, four := result{out.path(rows[0].Run), t}, result{out.path(rows[1].Run), t}
	require.Equal(t, *one.summary().Teacher.Test.NDCG, rows[0].Teacher.Test())
	one.nearLosses(four, runfolder.Teacher)
	sameLists(t, one.recommendations(), four.recommendations())
}

func TestFollowsKeepTheirDirection(t *testing.T) {
	const people, circles = 120, 4
	nodes, edges, follows := "id,circle\n", "follower,followee,split\n0,0,train\n", map[[2]string]bool{}
	random := rand.New(rand.NewPCG(1, 2))
	for person := range people {
		nodes += fmt.Sprintf("%d,circle %d\n", person, person%circles)
		for i, place := range random.Perm(people / circles)[:8] {
			other := place*circles + person%circles
			edges += fmt.Sprintf("%d,%d,%s\n", person, other, []string{"test", "train"}[min(i, 1)])
			follows[[2]string{strconv.Itoa(person), strconv.Itoa(other)}] = i > 0
		}
	}
	data := dataset.Options{Nodes: string(write(t, "people.csv", nodes)), Edges: string(write(t, "follows.csv", edges)), Directed: true}
	run := train(t, briefRanking, "--directed --epochs 2 --nodes", runfolder.Folder(data.Nodes), "--edges", runfolder.Folder(data.Edges))
	lists, followers := run.recommendations(), 0
	for _, row := range lists[1:] {
		require.NotEqual(t, row[0], row[2])
		require.False(t, follows[[2]string{row[0], row[2]}], row)
		if follows[[2]string{row[2], row[0]}] {
			followers++
		}
	}
	require.Greater(t, followers, people, "they may be followed back")
	source := predict.Source{Model: run.Model(runfolder.Teacher), Data: data}
	sameLists(t, lists, ranked(t, predict.Ranking{Table: predict.Table{Source: source}}))
}

func TestWhatRecommendingCannotDoIsRefused(t *testing.T) {
	for _, flags := range []string{
		"--student mlp", "--teacher x", "--mode isolated", "--inductive", "--partitions x", "--metric auc", "--label-column x",
	} {
		command(t, "--task recommend", flags).ends(fault.BadInput).says("cannot go with " + strings.Fields(flags)[0])
	}
}

func TestAFormat2ModelStillRecommends(t *testing.T) {
	const folder = "testdata/format2/recommend/"
	source := predict.Source{Model: folder + "teacher.safetensors", Data: shop(t, purchases())}
	table := predict.Table{Source: source, IDs: []string{"=0", "=1"}}
	sameLists(t, records(t, string(read(t, folder+"teacher.csv"))), ranked(t, predict.Ranking{Table: table}))
}
