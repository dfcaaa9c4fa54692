package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestWarningsReachTheSummaryAndTheReport(t *testing.T) {
	const quick = "--epochs 2 --student none"
	clean := train(t, "train --k 1", quick, tables(t, 12, ring(12)...), "--ignore-columns split --baselines=false")
	require.Contains(t, string(read(t, string(clean.path("summary.json")))), `"warnings": []`)

	rows := "id,size,kind,split\n12,1.5,<emu>,val\n"
	for node := range 12 {
		rows += fmt.Sprintf("%d,%d.5,%s,%s\n", node, node%5, []string{"cat", "dog"}[node%2], []string{"train", "val"}[node/8])
	}
	data := []any{
		"--label-column kind --nodes", write(t, "nodes.csv", rows),
		"--edges", write(t, "edges.csv", "source,target\n0,1\n2,3\n1,2\n"),
	}
	warned := func(r result) {
		t.Helper()
		page := string(read(t, r.Report()))
		top, _, _ := strings.Cut(page, "<section>")
		require.Contains(t, top, "no training node has the class")
		require.Contains(t, top, "no test nodes")
		require.NotContains(t, page, "<emu>")
	}

	run := train(t, "train --k 1", quick, data)
	warned(run)
	warnings := run.summary().Warnings
	require.Contains(t, strings.Join(warnings, "\n"), "<emu>")
	require.Equal(t, warnings, train(t, "train", quick, "--partitions", run.path("partitions")).summary().Warnings)

	require.NoError(t, os.Remove(string(run.path("summary.json"))))
	command(t, "resume", run).ends(fault.Done)
	require.Equal(t, warnings, run.summary().Warnings)

	warned(train(t, "sweep --k 1 --seeds 1", quick, data))
}
