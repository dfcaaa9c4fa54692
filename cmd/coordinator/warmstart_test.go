package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func (r result) keepsTheSplitOf(earlier result) {
	r.t.Helper()
	now := map[string]string{}
	for _, row := range r.predictions() {
		now[row.Node] = row.Split
	}
	for _, row := range earlier.predictions() {
		require.Equal(r.t, row.Split, now[row.Node], row.Node)
	}
}

func TestTomorrowsModelStartsFromTodays(t *testing.T) {
	grown := shopperTable{count: 1575, label: "watched"}.write(t)
	today := train(t, tableFlags(shopperTable{count: 1500, label: "watched"}.write(t)), onShoppers, "--feature-norm standard --baselines=false")
	tomorrow := train(t, tableFlags(grown), "--baselines=false --init-from", today)
	tomorrow.keepsTheSplitOf(today)
	before, after := today.summary(), tomorrow.summary()
	require.Equal(t, []int{20, 20}, []int{after.Teacher.Epochs, after.Student.Epochs})
	require.Greater(t, after.Graph.TrainNodes, before.Graph.TrainNodes)
	require.GreaterOrEqual(t, after.Teacher.TestAccuracy, before.Teacher.TestAccuracy-0.02)
	require.GreaterOrEqual(t, after.Student.TestAccuracy, before.Student.TestAccuracy-0.02)
	require.Less(t, tomorrow.losses(runfolder.Teacher)[0], today.losses(runfolder.Teacher)[0]/3)
	require.Contains(t, string(read(t, string(today.path("config.yaml")))), "\nlr: 0.01\n")
	require.Contains(t, string(read(t, string(tomorrow.path("config.yaml")))), "\nlr: 0.002\n")
	require.Equal(t, today.model(runfolder.Teacher).Encoding, tomorrow.model(runfolder.Teacher).Encoding)
	tomorrow.teacherRepeatedOn(predict.Source{Data: grown})

	later := train(t, "--baselines=false --k 1 --init-from", tomorrow)
	require.Equal(t, 20, later.summary().Teacher.Epochs, "the epochs do not dwindle from day to day")
	student := train(t, "--baselines=false --student-epochs 2 --teacher", tomorrow)
	require.Equal(t, after.Teacher.TestAccuracy, student.summary().Teacher.TestAccuracy)

	command(t, "--hidden 8 --init-from", today).ends(fault.BadInput).says("another teacher")
	command(t, "--tune 3 --init-from", today).ends(fault.BadInput).says("--tune")
	command(t, "--task link --init-from", today).ends(fault.BadInput).says("cannot go with --init-from")
}

func TestAWarmStartKeepsThePeriods(t *testing.T) {
	const byTime = "--time-column joined --layers 2 --hidden 8 --epochs 10 --student none --baselines=false"
	today := train(t, tableFlags(shopperTable{count: 800, label: "rich"}.write(t)), byTime)
	tomorrow := train(t, tableFlags(shopperTable{count: 900, label: "rich"}.write(t)), "--baselines=false --init-from", today)
	tomorrow.keepsTheSplitOf(today)
	before, after := today.summary().Graph, tomorrow.summary().Graph
	require.Equal(t, before.Periods[:2], after.Periods[:2])
	require.Equal(t, before.TestNodes+100, after.TestNodes)
	require.Contains(t, string(read(t, tomorrow.Report())), "<td>2022-01-08</td>")
}

const tinyTeacher = "--k 1 --layers 1 --hidden 8 --epochs 2 --student none --baselines=false"

func TestAWarmStartFindsTheRowsOfATableWithoutAKey(t *testing.T) {
	for name, c := range map[string]struct {
		days         int
		moved, stops bool
	}{"by time": {days: 10, moved: true}, "appended": {days: 1}, "drawn and moved": {days: 1, moved: true, stops: true}} {
		t.Run(name, func(t *testing.T) {
			const added = 33
			f := newForum()
			for user := range forumUsers {
				f.ask(user, user%c.days, f.IntN(2))
			}
			header, all := f.asks[:1], f.asks[1:]
			first := 0
			if c.moved {
				first = added
			}
			f.asks = slices.Concat(header, all[first:][:len(all)-added])
			today := train(t, f.flags(t), tinyTeacher)
			f.asks = slices.Concat(header, all)
			if c.stops {
				command(t, f.flags(t), "--init-from", today).ends(fault.BadInput).says("has no key")
				return
			}
			now := train(t, f.flags(t), "--k 1 --baselines=false --init-from", today).predictions()
			for row, earlier := range today.predictions() {
				require.Equal(t, earlier.Split, now[first+row].Split, row)
			}
		})
	}
}

func TestAWarmStartKeepsTheDrawOfEdges(t *testing.T) {
	rows := strings.SplitAfter(string(read(t, "../../examples/bank/payments.csv")), "\n")
	firstRows := func(count int) runfolder.Folder {
		path := filepath.Join(t.TempDir(), "payments.csv")
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(rows[:count], "")), 0o666))
		return runfolder.Folder(path)
	}
	today := train(t, "--task edge --directed --label-column fraud --ignore-columns paid_at --edges", firstRows(2000), tinyTeacher)
	train(t, "--k 1 --baselines=false --edges", firstRows(2100), "--init-from", today).keepsTheSplitOf(today)
}
