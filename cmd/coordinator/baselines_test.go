package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// twoClasses writes 400 nodes with a column that is their class plus so much noise, and returns their flags.
// With alike, edges join nodes of one class; otherwise they are random.
func twoClasses(t *testing.T, noise float64, alike bool) []any {
	const count = 400
	random := rand.New(rand.NewPCG(1, 2))
	var nodes, edges strings.Builder
	for node := range count {
		fmt.Fprintf(&nodes, "%d,%.3f,%c\n", node, float64(node%2)+noise*random.NormFloat64(), "ab"[node%2])
		for range 3 {
			other := random.IntN(count)
			if alike {
				other += node%2 - other%2
			}
			fmt.Fprintf(&edges, "%d,%d\n", node, other)
		}
	}
	return []any{
		"--label-column kind --nodes", write(t, "nodes.csv", "id,size,kind\n"+nodes.String()),
		"--edges", write(t, "edges.csv", "source,target\n"+edges.String()), "--recipe none --epochs 80 --student-epochs 5 --k 2",
	}
}

func TestARunSaysWhenTheGraphDidNotHelp(t *testing.T) {
	r := newResult(t)
	p := command(t, twoClasses(t, 0.3, false), "--metric auc --out", r).ends(fault.Done)
	s := r.summary()
	require.Equal(t, "no_graph", s.Baselines.Ranked(s.Metric)[0])
	require.Greater(t, *s.Baselines["no_graph"].Test.ROCAUC, 0.95)
	require.InDelta(t, 0.5, *s.Baselines["neighbours"].Test.ROCAUC, 0.15)
	require.InDelta(t, 0.5, *s.Baselines["constant"].Test.ROCAUC, 0)
	require.InDelta(t, *s.Teacher.Test.ROCAUC, s.Teacher.TestScore.Value, 1e-12)
	require.Less(t, s.Teacher.TestScore.Low, s.Teacher.TestScore.Value)
	const sentence = "the teacher is clearly behind the baseline no_graph"
	for _, shown := range []string{strings.Join(s.Warnings, " "), p.stdout.String(), string(read(t, r.Report()))} {
		require.Contains(t, shown, sentence)
	}
}

func TestBaselinesChangeNothingElse(t *testing.T) {
	data := twoClasses(t, 3, true)
	with, without := train(t, data, "--inductive"), train(t, data, "--inductive --baselines=false")
	with.sameModels(without)
	require.Equal(t, without.predictions(), with.predictions())
	lines, err := with.Metrics().Read()
	require.NoError(t, err)
	require.Len(t, lines, 80+5)
	require.Empty(t, without.summary().Baselines)

	baselines := with.summary().Baselines
	require.InDelta(t, 1, baselines["neighbours"].Test.Accuracy, 0.02)
	require.Less(t, baselines["no_graph"].Test.Accuracy, 0.7)

	require.NoError(t, os.Remove(string(with.path("summary.json"))))
	command(t, "resume", with).ends(fault.Done)
	require.Equal(t, baselines, with.summary().Baselines)

	student := newResult(t)
	p := command(t, "--student-epochs 2 --teacher", with, "--out", student).ends(fault.Done)
	require.Equal(t, baselines, student.summary().Baselines)
	require.NotContains(t, p.stderr.String(), "no_graph,")
}

func TestASweepComputesBaselinesOncePerArchitectureAndSeed(t *testing.T) {
	sweep := newResult(t)
	command(t, "sweep", tables(t, 40, ring(40)...), "--k 1,2 --compression-rate big,small --seeds 1",
		"--epochs 2 --student-epochs 2 --out", sweep).ends(fault.Done)
	runs, err := filepath.Glob(string(sweep.path("runs/*")))
	require.NoError(t, err)
	var computed, shown []bool
	for _, path := range runs {
		run := result{runfolder.Folder(path), t}
		computed = append(computed, strings.Contains(string(read(t, string(run.path("memory.jsonl")))), `"baselines"`))
		shown = append(shown, len(run.summary().Baselines) == 3)
	}
	require.Equal(t, []bool{true, false, false, false}, computed)
	require.Equal(t, []bool{true, true, false, false}, shown)
}

func TestWithoutColumnsThereIsNoModelWithoutEdges(t *testing.T) {
	var nodes, edges strings.Builder
	for node := range 60 {
		fmt.Fprintf(&nodes, "%d,%c\n", node, "ab"[node/30])
		fmt.Fprintf(&edges, "%d,%d\n", node, (node+1)%60)
	}
	s := train(t, "--label-column kind --nodes", write(t, "nodes.csv", "id,kind\n"+nodes.String()),
		"--edges", write(t, "edges.csv", "source,target\n"+edges.String()), "--epochs 2 --student none").summary()
	require.Equal(t, []string{"neighbours", "constant"}, s.Baselines.Ranked(s.Metric))
	require.Equal(t, map[string]string{"no_graph": "the nodes have no columns of their own"}, s.BaselinesLeftOut)
}
