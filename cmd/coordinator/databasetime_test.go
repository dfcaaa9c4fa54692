package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/dataset/schema"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

// The hours of a random database, and those at which its training and its validation end.
const lastHour, trainingHour, validationHour = 20, 9, 13

// randomTable is one of a database whose first has the labels. A table that is not dated has its rows at hour 0.
type randomTable struct {
	dated, hasColumns bool
	parents           []int // a table for each foreign key; beyond the last, one without a file
	rows              []randomRow
}

type randomRow struct {
	hour  int
	cells string // the foreign keys, the columns and the label
}

type randomDatabase []randomTable

// newRandomDatabase has circles of keys, empty keys, ties, and rows that are dated before their parents.
func newRandomDatabase(random *rand.Rand) randomDatabase {
	db := make(randomDatabase, 2+random.IntN(5))
	for i := range db {
		t := &db[i]
		t.dated, t.hasColumns = i == 0 || random.IntN(4) > 0, random.IntN(4) > 0
		t.parents = []int{1}
		if i > 1 { // all are joined
			t.parents[0] = random.IntN(i)
		}
		for range random.IntN(3) {
			t.parents = append(t.parents, random.IntN(len(db)+1))
		}
		t.rows = make([]randomRow, []int{3 * lastHour, 4 + random.IntN(50)}[min(i, 1)])
		for row := range t.rows {
			switch {
			case i == 0:
				t.rows[row].hour = row * 7 % lastHour
			case t.dated:
				t.rows[row].hour = random.IntN(min(4*row+1, lastHour))
			}
		}
	}
	return db.redrawn(random, -1)
}

// redrawn returns the database with new keys, columns and labels in the rows after some hour.
func (db randomDatabase) redrawn(random *rand.Rand, after int) randomDatabase {
	db = slices.Clone(db)
	for i := range db {
		t := &db[i]
		t.rows = slices.Clone(t.rows)
		for row := range t.rows {
			if t.rows[row].hour > after {
				t.rows[row].cells = db.drawCells(random, i)
			}
		}
	}
	return db
}

func (db randomDatabase) drawCells(random *rand.Rand, table int) (cells string) {
	for _, parent := range db[table].parents {
		cells += ","
		if random.IntN(8) > 0 {
			cells += fmt.Sprint("r", random.IntN(len(db[parent%len(db)].rows)))
		}
	}
	if db[table].hasColumns {
		born := fmt.Sprintf("19%d-05-0%d", 50+random.IntN(40), 1+random.IntN(9))
		cells += fmt.Sprintf(",%.3f,%c,%s", random.NormFloat64(), 'u'+random.IntN(3), born)
	}
	if table == 0 {
		cells += fmt.Sprintf(",%c", 'a'+random.IntN(2))
	}
	return cells
}

// until writes the schema, and the rows up to some hour.
func (db randomDatabase) until(t require.TestingT, dir string, end int) dataset.Options {
	folder, yaml := filepath.Join(dir, "tables"), "tables:\n"
	require.NoError(t, os.RemoveAll(folder))
	require.NoError(t, os.Mkdir(folder, 0o777))
	for i, table := range db {
		text, keys, clock := "id", []string{}, "null"
		for key, parent := range table.parents {
			text, keys = text+fmt.Sprint(",to", key), append(keys, fmt.Sprintf("to%d: t%d", key, parent))
		}
		if table.hasColumns {
			text += ",x,colour,born"
		}
		if i == 0 {
			text += ",label,split"
		}
		if table.dated {
			text, clock = text+",at", "at"
		}
		for row, r := range table.rows {
			if r.hour <= end {
				text += fmt.Sprint("\nr", row, r.cells, r.lastCells(i == 0, table.dated))
			}
		}
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("t%d.csv", i)), []byte(text), 0o666))
		yaml += fmt.Sprintf("  t%d: {key: id, time: %s, time_from: null, foreign_keys: {%s}}\n", i, clock, strings.Join(keys, ", "))
	}
	if slices.ContainsFunc(db, func(t randomTable) bool { return slices.Contains(t.parents, len(db)) }) {
		yaml += fmt.Sprintf("  t%d: {implied: true}\n", len(db))
	}
	o := dataset.Options{Tables: folder, Target: "t0.label", Schema: filepath.Join(dir, "schema.yaml"), FindSchema: schema.Find}
	require.NoError(t, os.WriteFile(o.Schema, []byte(yaml), 0o666))
	return o
}

func (r randomRow) lastCells(split, dated bool) (cells string) {
	switch {
	case !split:
	case r.hour <= trainingHour:
		cells = ",train"
	case r.hour <= validationHour:
		cells = ",val"
	default:
		cells = ",test"
	}
	if dated {
		cells += time.Date(2024, 1, 1, r.hour, 30, 0, 0, time.UTC).Format("," + time.DateTime)
	}
	return cells
}

func logitsOfRows(t require.TestingT, model *models.Model, data dataset.Options) map[string][]float32 {
	graph, err := model.LoadGraph(context.Background(), dataset.Options{Tables: data.Tables, DropDangling: true})
	require.NoError(t, err)
	logits, err := model.Logits(context.Background(), graph)
	require.NoError(t, err)
	byID := map[string][]float32{}
	for row, id := range graph.IDs[:graph.Examples()] {
		byID[id] = logits[2*row:][:2]
	}
	return byID
}

func TestLaterRowsOfAnyDatabaseChangeNoEncodingAndNoEarlierAnswer(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		db, delay := newRandomDatabase(random), rapid.SampledFrom([]string{"", "0", "2h"}).Draw(t, "delay")
		load := func(db randomDatabase) (*dataset.Graph, dataset.Options) {
			data := db.until(t, dir, lastHour)
			data.LabelDelay = delay
			graph, err := dataset.Load(context.Background(), data)
			require.NoError(t, err)
			return graph, data
		}
		scrambled, _ := load(db.redrawn(random, trainingHour))
		graph, data := load(db)
		require.Equal(t, graph.Encoding.Database, scrambled.Encoding.Database)
		named := 0
		for _, origin := range graph.Encoding.Origins(graph.Features.Cols) {
			if origin.Type == 0 {
				named += origin.Width
			}
		}
		require.Equal(t, graph.Features.Cols, named, "explanations name every feature")

		spec := models.Spec{
			Architecture: rapid.SampledFrom([]string{"sage", "gcn", "gat"}).Draw(t, "gnn"), Layers: rapid.IntRange(1, 4).Draw(t, "layers"),
			Schema: graph.Schema, Features: graph.Features.Cols, Classes: 2, Hidden: 8, Norm: "layer",
		}
		model := &models.Model{Spec: spec, Weights: spec.Initial(1), Classes: graph.Classes, Encoding: graph.Encoding}
		whole, end := logitsOfRows(t, model, data), rapid.IntRange(0, lastHour).Draw(t, "end")
		earlier := logitsOfRows(t, model, db.until(t, dir, end))
		require.NotEmpty(t, earlier)
		for id, logits := range earlier {
			require.InDeltaSlice(t, whole[id], logits, 1e-4, id)
		}
	})
}

func TestScramblingLaterRowsAndLabelsChangesNoWeight(t *testing.T) {
	// Later edges move the cut, and with it the order in which sums are rounded. One part must give the same bits.
	for seed, c := range []struct {
		settings string
		rounding float64
	}{
		{"--layers 2 --k 1", 0},
		{"--layers 3 --k 1 --gnn gat --label-delay 0", 0},
		{"--layers 2 --k 1 --fanout 2,2 --batch-size 8", 0},
		{"--layers 2 --k 3 --fanout 2,2 --batch-size 8", 1e-4},
	} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		db := newRandomDatabase(random)
		run := func(db randomDatabase) result {
			data := db.until(t, t.TempDir(), lastHour)
			return train(t, "--tables", runfolder.Folder(data.Tables), "--schema", runfolder.Folder(data.Schema), "--target t0.label",
				"--hidden 8 --student-hidden 6 --epochs 4 --student-epochs 4 --baselines=false", c.settings)
		}
		before, after := run(db), run(db.redrawn(random, validationHour))
		require.Greater(t, before.summary().Graph.Edges, 100, "the schema must give something to leak through")
		for _, phase := range []runfolder.Phase{runfolder.Teacher, runfolder.Student} {
			require.InDeltaSlice(t, before.model(phase).Weights, after.model(phase).Weights, c.rounding, "%s, %s", c.settings, phase)
		}
	}
}
