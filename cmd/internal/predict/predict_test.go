package predict

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

const testdata = "../../../models/testdata/"

var people = Source{Model: testdata + "student.safetensors", Data: dataset.Options{Nodes: testdata + "people.csv", Edges: testdata + "friends.csv"}}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func rowsOf(t *testing.T, table Table) [][]string {
	var out, notes strings.Builder
	require.NoError(t, table.Write(t.Context(), &out, &notes))
	require.Regexp(t, `inference [\d.]+ ms.*peak memory [1-9]`, notes.String())
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	return rows
}

func numbers(t *testing.T, cells []string) (values []float32) {
	require.NoError(t, json.Unmarshal([]byte("["+strings.Join(cells, ",")+"]"), &values))
	return values
}

func TestIDsGetTheirRowsOfTheWholeTable(t *testing.T) {
	all := rowsOf(t, Table{Source: people, Logits: true})
	require.Equal(t, []string{"node", "prediction", "confidence", "score", "logit_chess", "logit_rowing"}, all[0])
	require.Len(t, all, 21)
	some := rowsOf(t, Table{Source: people, Logits: true, IDs: []string{"p9", "p0", "p9"}})
	require.Len(t, some, 4)
	for i, node := range []int{9, 0, 9} {
		require.Equal(t, all[1+node][:2], some[1+i][:2])
		require.InDeltaSlice(t, numbers(t, all[1+node][2:]), numbers(t, some[1+i][2:]), 1e-5)
	}
}

func TestAnIDStaysTextInASpreadsheet(t *testing.T) {
	source := Source{Model: people.Model, Data: dataset.Options{Nodes: write(t, "id,age,town\n=1+1,30,coast\n007,50,hills\n")}}
	source.Data.Edges = write(t, "source,target\n=1+1,007\n")
	rows := rowsOf(t, Table{Source: source})
	require.Equal(t, []string{"'=1+1", "007"}, []string{rows[1][0], rows[2][0]})
}

func TestMistakesAreRefusedAndWriteNothing(t *testing.T) {
	out := write(t, "kept")
	weighted, directed := people, people
	weighted.Data.WeightColumn, directed.Data.Directed = "weight", true
	for cause, table := range map[string]Table{
		"without edge weights":     {Out: out, Source: weighted},
		"in both directions":       {Out: out, Source: directed},
		"name a model's file":      {Out: out, Source: Source{Model: testdata, Data: people.Data}},
		"name one part's file":     {Out: out, Source: Source{Model: people.Model, Part: testdata}},
		"--model is missing":       {Out: out},
		"no graph is named":        {Out: out, Source: Source{Model: people.Model}},
		"name only one":            {Out: out, Source: Source{Model: people.Model, Data: people.Data, Part: "part-0.zst"}},
		`"p20" is not the id`:      {Out: out, Source: people, IDs: []string{"p1", "p20"}},
		"only in letter case":      {Out: out, Source: people, IDs: []string{"p1", "P2"}},
		"--ids is empty":           {Out: out, Source: people, IDs: []string{}},
		"is one of the inputs":     {Out: out, Source: Source{Model: people.Model, Data: dataset.Options{Nodes: out}}},
		"--nodes needs --edges":    {Out: out, Source: Source{Model: people.Model, Data: dataset.Options{Nodes: people.Data.Nodes}}},
		"is a folder":              {Out: t.TempDir(), Source: people},
		"no such file or director": {Out: filepath.Join(t.TempDir(), "a", "b.csv"), Source: people},
	} {
		err := table.Write(t.Context(), io.Discard, io.Discard)
		require.ErrorContains(t, err, cause)
		require.True(t, fault.IsInput(err), cause)
	}
	content, err := os.ReadFile(out)
	require.NoError(t, err)
	require.Equal(t, "kept", string(content))
}

// serve starts a server that ends with the test, and returns its address.
func serve(t testing.TB, source Source) string {
	stdout, printed := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := Server{Source: source, Listen: "127.0.0.1:0", Timeout: time.Minute}.Serve(t.Context(), printed, io.Discard)
		printed.CloseWithError(err)
		ended <- err
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	t.Cleanup(func() { require.ErrorIs(t, <-ended, context.Canceled) })
	return strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
}

type outcome struct {
	Predictions []prediction
	health
	Error string
}

func send(t *testing.T, request *http.Request, status int) (o outcome) {
	request.RequestURI = ""
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	require.NoError(t, json.NewDecoder(answer.Body).Decode(&o))
	require.Equal(t, status, answer.StatusCode, o.Error)
	return o
}

func post(t *testing.T, address, body string, status int) outcome {
	return send(t, httptest.NewRequest(http.MethodPost, address+"/predict", strings.NewReader(body)), status)
}

func requireSame(t *testing.T, row []string, p prediction) {
	require.Equal(t, []any{row[0], row[1]}, []any{string(p.Node), p.Prediction})
	require.InDeltaSlice(t, numbers(t, row[2:]), append([]float32{p.Confidence, *p.Score}, p.Logits...), 1e-5)
}

func TestTheServerAnswersAsTheTableDoes(t *testing.T) {
	address := serve(t, people)
	known := post(t, address, `{"ids": ["p4", "p1"], "logits": true}`, http.StatusOK).Predictions
	all := rowsOf(t, Table{Source: people, Logits: true})
	requireSame(t, all[5], known[0])
	requireSame(t, all[2], known[1])

	extended := func(path, lines string) string {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return write(t, string(content)+lines)
	}
	larger := Source{Model: people.Model, Data: dataset.Options{
		Nodes: extended(people.Data.Nodes, "12,33,hills,\n"), Edges: extended(people.Data.Edges, "12,p4\np7,12\n"),
	}}
	added := post(t, address, `{"node": {"id": 12, "columns": {"age": 33, "town": "hills"}, "neighbours": ["p4", "p7"]}, "logits": true}`, http.StatusOK)
	requireSame(t, rowsOf(t, Table{Source: larger, Logits: true})[21], added.Predictions[0])

	status := send(t, httptest.NewRequest(http.MethodGet, address+"/health", nil), http.StatusOK)
	require.Equal(t, []any{"ok", 20}, []any{status.Status, status.Nodes})
}

func TestAnMLPIsServedWithoutAGraph(t *testing.T) {
	spec := modeltest.Kinds[4]
	spec.Features, spec.Hidden, spec.Classes, spec.Layers, spec.Norm = 1, 1, 3, 1, "none"
	model, path := modeltest.New(spec), filepath.Join(t.TempDir(), "mlp.safetensors")
	model.Weights = []float32{1, 3, 2, 0, 0, 1}
	require.NoError(t, model.Save(path))
	address := serve(t, Source{Model: path})
	got := post(t, address, `{"node": {"features": [2]}, "logits": true}`, http.StatusOK).Predictions[0]
	require.Equal(t, []any{"1", []float32{2, 6, 5}}, []any{got.Prediction, got.Logits})
	require.Contains(t, post(t, address, `{"node": {"columns": {}}}`, http.StatusBadRequest).Error, "a list of 1 numbers")
}

func TestTheServerRefusesBadRequests(t *testing.T) {
	address := serve(t, people)
	const columns = `"columns": {"age": 3, "town": null}`
	for body, cause := range map[string]string{
		`{"ids": ["p1"`:     "not JSON",
		`{"ids": ["p1"]} {`: "text follows",
		`{"id": "p1"}`:      `unknown field "id"`,
		`{}`:                "give either",
		`{"ids": ["p99"]}`:  `"p99" is not the id`,
		`{"node": {` + columns + `, "neighbours": ["p1", "bob"]}}`:          `neighbours: "bob" is not the id`,
		`{"node": {` + columns + `, "id": "p1"}}`:                           "already has",
		`{"node": {"columns": {"age": "old", "town": "city"}}}`:             `column "age": "old"`,
		`{"node": {` + columns + `, "neighbours": ["p1"], "weights": [2]}}`: "without edge weights",
		`{"node": {"features": [1]}}`:                                       "the data has 1",
		`{"node": {"features": [null]}}`:                                    "null is not a number",
		fmt.Sprintf(`{"ids": [%s"p1"]}`, strings.Repeat(`"p1",`, maxIDs)):   "at most 10000",
	} {
		require.Contains(t, post(t, address, body, http.StatusBadRequest).Error, cause)
	}
	post(t, address, strings.Repeat(" ", maxBody+1), http.StatusRequestEntityTooLarge)

	renamed := httptest.NewRequest(http.MethodGet, address+"/health", nil)
	renamed.Host = "another.test"
	send(t, renamed, http.StatusForbidden)
}

func TestARequestThatWaitsTooLongIsGivenUp(t *testing.T) {
	p, err := people.open(t.Context(), io.Discard, true)
	require.NoError(t, err)
	s, err := newService(t.Context(), p)
	require.NoError(t, err)
	require.True(t, s.computing.TryAcquire(1))
	server := httptest.NewServer(s.handler(time.Millisecond))
	defer server.Close()
	require.Contains(t, post(t, server.URL, `{"node": {"columns": {"age": 3, "town": null}}}`, http.StatusServiceUnavailable).Error, "--timeout")
}

func FuzzRequests(f *testing.F) {
	f.Add(`{"ids": ["p1", "p4"]}`, false)
	f.Add(`{"node": {"id": "q", "columns": {"age": 33, "town": "hills"}, "neighbours": ["p4", "p7"]}}`, true)
	f.Add(`{"node": {"features": [1, 0, 0.5], "neighbours": ["p4"], "weights": [2], "time": "2024-01-01"}, "top": 3}`, false)
	address := serve(f, people)
	f.Fuzz(func(t *testing.T, body string, explained bool) {
		path := map[bool]string{false: "/predict", true: "/explain"}[explained]
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address+path, strings.NewReader(body))
		require.NoError(t, err)
		answer, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer answer.Body.Close()
		content, err := io.ReadAll(answer.Body)
		require.NoError(t, err)
		require.True(t, json.Valid(content), "%s", content)
		require.Less(t, answer.StatusCode, http.StatusInternalServerError, "%s", content)
	})
}
