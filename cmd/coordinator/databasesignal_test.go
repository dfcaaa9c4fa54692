package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// forum is a database of users, their posts and the votes on those. Its table "asks" has the labels.
type forum struct {
	*rand.Rand
	users, posts, votes, asks []string
}

const forumUsers = 400

func newForum() *forum {
	f := &forum{
		Rand:  rand.New(rand.NewPCG(1, 2)),
		users: []string{"id,height"}, posts: []string{"id,user_id,length,created_at"},
		votes: []string{"post_id,created_at"}, asks: []string{"user_id,date,label"},
	}
	for user := range forumUsers {
		f.users = append(f.users, fmt.Sprintf("u%d,%.2f", user, f.NormFloat64()))
	}
	return f
}

func forumDay(day int) string {
	return time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (f *forum) post(user, day int) (id int) {
	f.posts = append(f.posts, fmt.Sprintf("p%d,u%d,%.2f,%s", len(f.posts), user, f.NormFloat64(), forumDay(day)))
	return len(f.posts) - 1
}

func (f *forum) vote(post, day int) {
	f.votes = append(f.votes, fmt.Sprintf("p%d,%s", post, forumDay(day)))
}

func (f *forum) ask(user, day int, label any) {
	f.asks = append(f.asks, fmt.Sprintf("u%d,%s,%v", user, forumDay(day), label))
}

func (f *forum) flags(t *testing.T) []any {
	dir := t.TempDir()
	for name, rows := range map[string][]string{"users": f.users, "posts": f.posts, "votes": f.votes, "asks": f.asks} {
		if len(rows) > 1 {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name+".csv"), []byte(strings.Join(rows, "\n")), 0o666))
		}
	}
	return []any{"--tables", runfolder.Folder(dir), "--target asks.label"}
}

// counted gives each user more posts than a row hears, all of one day and alike. The label follows from their number.
func counted(label func(posts int) any) *forum {
	f := newForum()
	for user := range forumUsers {
		day, posts := 100+user, 33+f.IntN(30)
		for range posts {
			f.post(user, day-30)
		}
		for range 63 - posts {
			f.post(user, day+1)
		}
		f.ask(user, day, label(posts))
	}
	return f
}

// recent gives each user five posts, and asks whether the last is at most ten days old.
func recent() *forum {
	f := newForum()
	for user := range forumUsers {
		day, age := 100+user, 1+f.IntN(20)
		for range 4 {
			f.post(user, day-21-f.IntN(60))
		}
		f.post(user, day-age)
		f.ask(user, day, age <= 10)
	}
	return f
}

// voted gives each user two old posts, whose votes go on coming. It asks three times whether there are ten yet.
func voted() *forum {
	f := newForum()
	for user := range forumUsers {
		posts, votes := [2]int{f.post(user, 0), f.post(user, 1)}, 0
		for period := range 3 {
			day := 100*period + user/2
			for range f.IntN(12) {
				f.vote(posts[f.IntN(2)], day+2+f.IntN(90))
				votes++
			}
			f.ask(user, day+100, votes >= 10)
		}
	}
	return f
}

const onForum = "--baselines=false --tune 1 --student none --epochs 60"

func TestPlantedSignalsAreFound(t *testing.T) {
	for name, f := range map[string]*forum{
		"a count": counted(func(posts int) any { return posts >= 48 }), "recency": recent(), "two keys away": voted(),
	} {
		require.Greater(t, *train(t, f.flags(t), onForum).summary().Teacher.Test.ROCAUC, 0.97, name)
	}
}

func TestADatabaseTeachesNumbersAndTags(t *testing.T) {
	number := train(t, counted(func(posts int) any { return float64(posts) / 4 }).flags(t), onForum, "--label-type number")
	require.Greater(t, *number.summary().Teacher.Test.By("r2"), 0.9)
	tags := func(posts int) any { return []string{"few", "few|some", "some|many"}[(posts-33)/10] }
	require.Greater(t, *train(t, counted(tags).flags(t), onForum, "--label-type tags").summary().Teacher.Test.By("ap"), 0.95)
}

func TestEarlierLabelsAreInputsOnlyAfterTheirDelay(t *testing.T) {
	f := newForum()
	for user := range forumUsers {
		coin := f.IntN(2) == 0
		f.ask(user, 20*user, coin)
		f.ask(user, 20*user+10, coin)
	}
	auc := func(flags string) float64 { return *train(t, f.flags(t), onForum, flags).summary().Teacher.Test.ROCAUC }
	require.Greater(t, auc("--label-delay 9d"), 0.8, "half of the rows can read their twin's")
	require.InDelta(t, 0.5, auc("--label-delay 10d"), 0.17)
	require.InDelta(t, 0.5, auc(""), 0.17)
}

func TestADatabaseIsLearntAlikeAtAnyKAndAfterAStop(t *testing.T) {
	data := []any{voted().flags(t), "--baselines=false --hidden 8 --tune 3 --epochs 8 --student-epochs 2 --fanout 4 --batch-size 200"}
	one, several := train(t, data, "--k 1"), train(t, data, "--k 3 --workers 2")
	one.nearLosses(several, runfolder.Teacher, runfolder.Student)
	require.Len(t, one.summary().Trials, 3)

	settings := []any{voted().flags(t), "--baselines=false --k 2 --hidden 8 --epochs 12 --student none --fanout 4 --batch-size 200"}
	stopped, p := disturb(t, runfolder.Teacher, settings)
	p.stop(os.Interrupt, fault.Interrupted)
	command(t, "resume", stopped).ends(fault.Done)
	stopped.sameModels(train(t, settings))
}

func TestWhatWouldReadLaterRowsOfADatabaseIsRefused(t *testing.T) {
	data := recent().flags(t)
	command(t, data, "--norm batch").ends(fault.BadInput).says("cannot go with times, which asks has", "--norm layer")
	command(t, data, "--label-input").ends(fault.BadInput).says("--label-delay")
}

func TestTheBaselinesOfADatabaseKnowWhatTheyCan(t *testing.T) {
	f := newForum()
	for user := range forumUsers {
		tall := !strings.Contains(f.users[1+user], "-")
		for again := range 3 {
			f.ask(user, 100*again+user/4, tall)
		}
	}
	const settings = "--hidden 8 --epochs 80 --patience 0 --student none --metric auc --k 2"
	without := train(t, f.flags(t), settings).summary()
	require.Greater(t, without.Baselines["no_graph"].TestScore.Value, 0.95, "the user's own row tells the label")
	require.Contains(t, without.BaselinesLeftOut, "neighbours")

	neighbours := train(t, f.flags(t), settings, "--label-delay 0").summary().Baselines["neighbours"]
	require.Contains(t, neighbours.Method, "the rows that its user_id leads to")
	require.Equal(t, 1.0, neighbours.TestScore.Value)

	byCount := train(t, counted(func(posts int) any { return posts >= 48 }).flags(t), settings).summary()
	require.InDelta(t, 0.5, byCount.Baselines["no_graph"].TestScore.Value, 0.2, "it reads no other table")
}

func TestAnEntityWithManyRowsBringsFewOfThem(t *testing.T) {
	const posts, asks = 30_000, 300
	f := newForum()
	for post := range posts {
		f.vote(f.post(0, post%asks), post%asks+1)
	}
	for day := range asks {
		f.ask(0, day, day%2 == 0)
	}
	graph := train(t, f.flags(t), "--baselines=false --hidden 4 --epochs 1 --student none").summary().Graph
	require.Less(t, graph.Edges, 100*asks, "each question could see thousands of rows")
}
