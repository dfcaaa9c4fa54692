package predict

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models"
)

// library returns a model that embeds, and 24 readers who each borrow four of the eight books on one of three shelves.
func library(t *testing.T, taskName string, scoring models.Scoring) Source {
	loans := "reader_id,book_id\n"
	for reader := range 24 {
		for i := range 4 {
			loans += fmt.Sprintf("%d,b%d\n", reader, reader%3+3*((reader/3+i)%8))
		}
	}
	source := Source{Model: filepath.Join(t.TempDir(), "teacher.safetensors"), Data: dataset.Options{Edges: write(t, loans)}}
	graph, err := dataset.Load(t.Context(), dataset.Options{Edges: source.Data.Edges, Bipartite: new(true), LabelsOptional: true})
	require.NoError(t, err)
	spec := models.Spec{Architecture: "gcn", Features: graph.Features.Cols, Classes: 6, Layers: 1, Hidden: 1, Norm: "none"}
	model := models.Model{Spec: spec, Weights: spec.Initial(1), Task: taskName, Embeds: true, Encoding: graph.Encoding, Scoring: scoring}
	require.NoError(t, model.Save(source.Model))
	return source
}

func spectralScoring() (s models.Scoring) {
	s.Rank, s.Spectral = 4, 1
	return s
}

func listsOf(t *testing.T, r Ranking) [][]string {
	var out strings.Builder
	require.NoError(t, r.Write(t.Context(), &out, io.Discard))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func TestALinkModelRanksByTheProductOfItsEmbeddings(t *testing.T) {
	source := library(t, "link", models.Scoring{})
	p, err := source.open(t.Context(), io.Discard, true)
	require.NoError(t, err)
	embeddings, err := p.model.Logits(t.Context(), p.graph)
	require.NoError(t, err)
	rows := listsOf(t, Ranking{Table: Table{Source: source, IDs: []string{"0"}}, Top: 1000})
	require.Len(t, rows, 20, "all the books but the reader's own")
	for _, row := range rows {
		book, _ := p.find("book_id:" + row[2])
		var product float32
		for i, value := range embeddings[:6] {
			product += value * embeddings[6*int(book)+i]
		}
		require.InDelta(t, product, numbers(t, row[3:])[0], 1e-4)
	}
}

func TestServeGivesTheCommandsLists(t *testing.T) {
	table := Table{Source: library(t, "recommend", spectralScoring())}
	address, known := serve(t, table.Source), table
	known.IDs = []string{"reader_id:0"}
	ofTheSameBooks := listsOf(t, Ranking{Table: table, Neighbours: []string{"b0", "b3", "b6", "b9"}})
	require.Equal(t, listsOf(t, Ranking{Table: known})[0][1:], ofTheSameBooks[0][1:])
	for body, r := range map[string]Ranking{
		`{"ids": [0], "top": 3}`:                               {Table: known, Top: 3},
		`{"node": {"neighbours": ["b1", "book_id:b4", "b1"]}}`: {Table: table, Neighbours: []string{"b1", "b4"}},
		`{"similar": "book_id:b2", "top": 5}`:                  {Table: table, Similar: "book_id:b2", Top: 5},
	} {
		answer, err := http.Post(address+"/predict", "application/json", strings.NewReader(body)) //nolint:noctx // the test ends the server
		require.NoError(t, err)
		var reply struct{ Predictions []list }
		require.NoError(t, json.NewDecoder(answer.Body).Decode(&reply))
		require.NoError(t, answer.Body.Close())
		require.Len(t, reply.Predictions, 1, body)
		matches, rows := slices.Concat(reply.Predictions[0].Targets, reply.Predictions[0].Similar), listsOf(t, r)
		require.Len(t, matches, len(rows))
		for i, row := range rows {
			require.Contains(t, row[1:3], string(matches[i].Node), body)
			require.InDelta(t, numbers(t, row[3:])[0], matches[i].Score, 1e-5)
		}
	}
	for body, want := range map[string]string{
		`{}`:                                        "give one of",
		`{"ids": [0], "similar": "book_id:b2"}`:     "give one of",
		`{"ids": [0], "top": 0}`:                    "at least 1",
		`{"ids": [0, 1], "top": 150000}`:            "at most",
		`{"ids": ["book_id:b2"]}`:                   "only a reader_id",
		`{"node": {"id": "book_id:b99"}}`:           "only a reader_id",
		`{"node": {"neighbours": ["b99"]}}`:         "is not the id",
		`{"node": {"neighbours": ["reader_id:1"]}}`: "own kind",
	} {
		require.Contains(t, post(t, address, body, http.StatusBadRequest).Error, want)
	}
}

func TestMistakesInARankingAreRefused(t *testing.T) {
	source := library(t, "recommend", spectralScoring())
	require.ErrorContains(t, Table{Source: source}.Write(t.Context(), io.Discard, io.Discard), "pass --top N")
	for cause, r := range map[string]Ranking{
		"only a model of":  {Table: Table{Source: people}, Top: 5},
		"pass one":         {Table: Table{Source: source, IDs: []string{"0"}}, Similar: "book_id:b2"},
		"which kind":       {Table: Table{Source: source}, Similar: "b2"},
		"only a reader_id": {Table: Table{Source: source, IDs: []string{"book_id:b2"}}},
		"each a book_id":   {Table: Table{Source: source}, Neighbours: []string{"reader_id:1"}},
		"a part has only":  {Table: Table{Source: Source{Model: source.Model, Part: "part-0.zst"}}},
	} {
		var out strings.Builder
		err := r.Write(t.Context(), &out, io.Discard)
		require.ErrorContains(t, err, cause)
		require.True(t, fault.IsInput(err), cause)
		require.Empty(t, out.String())
	}
}
