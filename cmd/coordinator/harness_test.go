package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

// These tests run the command as a user would. The test binary stands in for
// it, and so for its workers and for METIS's process too.
const actVariable = "KERF_TEST_AS_COORDINATOR"

const patience = time.Minute

func TestMain(m *testing.M) {
	if os.Getenv(actVariable) != "" {
		serveSlowly()
		main()
	}
	os.Setenv(actVariable, "1")
	m.Run()
}

// process is one call of the command.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
}

// output can be read while the process writes it.
type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(more []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, more...)
	return len(more), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

// flatten splits each string at its spaces. A path is a Folder, and stays whole.
func flatten(words []any) (args []string) {
	for _, word := range words {
		switch word := word.(type) {
		case string:
			args = append(args, strings.Fields(word)...)
		case []any:
			args = append(args, flatten(word)...)
		default:
			args = append(args, fmt.Sprint(word))
		}
	}
	return args
}

func command(t *testing.T, words ...any) *process {
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, self, flatten(words)...), t: t}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = t.TempDir(), &p.stdout, &p.stderr, patience
	return p
}

func (p *process) start() *process {
	require.NoError(p.t, p.Start())
	return p
}

// ends runs the process to its end, and checks its exit status.
func (p *process) ends(status int) *process {
	p.t.Helper()
	if p.Process == nil {
		p.start()
	}
	_ = p.Wait()
	require.Equal(p.t, status, p.ProcessState.ExitCode(), "%v\n%s", p.Args[1:], &p.stderr)
	return p
}

func (p *process) says(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		require.Contains(p.t, p.stderr.String(), text)
	}
}

// workers returns the ids of the process's children.
func (p *process) workers() (ids []int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		if id, parent, alive := readStat(path); alive && parent == p.Process.Pid {
			ids = append(ids, id)
		}
	}
	return ids
}

func readStat(path string) (id, parent int, alive bool) {
	stat, err := os.ReadFile(path)
	if err != nil {
		return 0, 0, false
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	id, _ = strconv.Atoi(filepath.Base(filepath.Dir(path)))
	parent, _ = strconv.Atoi(fields[1])
	return id, parent, fields[0] != "Z"
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	require.Eventually(t, happened, patience, 2*time.Millisecond, what)
}

// result is a run's folder.
type result struct {
	runfolder.Folder
	t *testing.T
}

func newResult(t *testing.T) result {
	return result{runfolder.Folder(filepath.Join(t.TempDir(), "run")), t}
}

func (r result) String() string { return string(r.Folder) }

func (r result) path(name string) runfolder.Folder {
	return runfolder.Folder(filepath.Join(r.String(), name))
}

func train(t *testing.T, words ...any) result {
	t.Helper()
	r := newResult(t)
	command(t, words, "--out", r).ends(fault.Done)
	return r
}

func (r result) summary() *runfolder.Summary {
	summary, err := r.ReadSummary()
	require.NoError(r.t, err)
	return summary
}

func (r result) epochs(phase runfolder.Phase) (epochs []runfolder.Epoch) {
	all, err := r.Metrics().Read()
	require.NoError(r.t, err)
	for _, epoch := range all {
		if epoch.Phase == phase {
			epochs = append(epochs, epoch)
		}
	}
	return epochs
}

func (r result) losses(phase runfolder.Phase) (losses []float64) {
	for _, epoch := range r.epochs(phase) {
		losses = append(losses, epoch.Loss)
	}
	require.NotEmpty(r.t, losses)
	return losses
}

func (r result) reach(phase runfolder.Phase, epochs int) {
	eventually(r.t, "the epochs", func() bool { return len(r.epochs(phase)) >= epochs })
}

func (r result) predictions() (rows []runfolder.Prediction) {
	require.NoError(r.t, r.ReadPredictions(func(row runfolder.Prediction) error {
		rows = append(rows, row)
		return nil
	}))
	return rows
}

// sameModels requires the same model files, byte for byte.
func (r result) sameModels(other result) {
	r.t.Helper()
	whole, _ := filepath.Glob(r.Model("*"))
	ofParts, _ := filepath.Glob(string(r.path("parts/*/*.safetensors")))
	require.NotEmpty(r.t, append(whole, ofParts...))
	for _, path := range append(whole, ofParts...) {
		name := strings.TrimPrefix(path, r.String())
		require.True(r.t, bytes.Equal(read(r.t, path), read(r.t, string(other.path(name)))), "%s differs", name)
	}
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func write(t *testing.T, name, content string) runfolder.Folder {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	return runfolder.Folder(path)
}

// cora returns the flags for Cora, or skips the test.
func cora(t *testing.T) []any {
	dir, err := filepath.Abs(filepath.Join(os.Getenv("KERF_DATA_DIR"), "planetoid"))
	require.NoError(t, err)
	if _, err := os.Stat(filepath.Join(dir, "ind.cora.graph")); err != nil {
		t.Skip("KERF_DATA_DIR has no planetoid/ind.cora.*")
	}
	return []any{"--dataset cora --data-dir", runfolder.Folder(dir)}
}

// cut writes a partition in which node i lies in part owner(i).
func cut(t *testing.T, graph *dataset.Graph, k int, owner func(node int) int) runfolder.Folder {
	split := func(context.Context, *dataset.Graph, partition.Options) ([]int32, error) {
		owners := make([]int32, graph.Nodes())
		for node := range owners {
			owners[node] = int32(owner(node))
		}
		return owners, nil
	}
	parts, err := partition.Create(t.Context(), t.TempDir(), graph, partition.Options{K: k}, split)
	require.NoError(t, err)
	return runfolder.Folder(parts.Dir)
}

func whole(t *testing.T, graph *dataset.Graph) runfolder.Folder {
	return cut(t, graph, 1, func(int) int { return 0 })
}

// smallGraph has a node per feature. Labels are a or b; splits are t (train),
// v (validation) or s (test).
func smallGraph(t *testing.T, features []float32, labels, splits string, edges ...[2]int32) *dataset.Graph {
	graph, err := dataset.NewGraph(dataset.Dense(1, features), dataset.Pairs(edges...), false)
	require.NoError(t, err)
	graph.Name, graph.Classes = "small", []string{"a", "b"}
	for node := range features {
		graph.Labels[node] = int32(labels[node] - 'a')
		graph.Splits[node] = dataset.Split(strings.IndexByte("tvs", splits[node]) + 1)
	}
	return graph
}

// tables writes nodes 0 to n-1 and their edges as CSV files, and returns their flags.
func tables(t *testing.T, n int, edges ...[2]int32) []any {
	var nodeRows, edgeRows strings.Builder
	for node := range n {
		fmt.Fprintf(&nodeRows, "%d,%g,%s,%s\n", node, float64(node*7%5)+0.5, []string{"cat", "dog"}[node%2], []string{"train", "train", "val", "test"}[node%4])
	}
	for _, edge := range edges {
		fmt.Fprintf(&edgeRows, "%d,%d\n", edge[0], edge[1])
	}
	return []any{
		"--label-column kind --nodes", write(t, "nodes.csv", "id,size,kind,split\n"+nodeRows.String()),
		"--edges", write(t, "edges.csv", "source,target\n"+edgeRows.String()),
	}
}

func ring(n int32) (edges [][2]int32) {
	for node := range n {
		edges = append(edges, [2]int32{node, (node + 1) % n})
	}
	return edges
}
