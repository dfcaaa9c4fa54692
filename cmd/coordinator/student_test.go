package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// telltaleEdges has nodes whose neighbours tell their class, and whose features only tell them apart.
func telltaleEdges(t *testing.T) []any {
	const nodes, columns = 400, 24
	random := rand.New(rand.NewPCG(1, 2))
	var nodeRows, edgeRows strings.Builder
	nodeRows.WriteString("id,kind,joined")
	for column := range columns {
		fmt.Fprint(&nodeRows, ",x", column)
	}
	for node := range nodes {
		fmt.Fprintf(&nodeRows, "\n%d,%s,%d", node, []string{"cat", "dog"}[node%2], 1000+node)
		for range columns {
			fmt.Fprintf(&nodeRows, ",%.3f", random.NormFloat64()+0.2*float64(node%2))
		}
		for range 6 {
			fmt.Fprintf(&edgeRows, "%d,%d\n", node, 2*random.IntN(nodes/2)+node%2)
		}
	}
	return []any{
		"--label-column kind --recipe none --k 2 --workers 1 --epochs 30 --student-hidden 64 --student-epochs 80",
		"--nodes", write(t, "nodes.csv", nodeRows.String()), "--edges", write(t, "edges.csv", "source,target\n"+edgeRows.String()),
	}
}

func TestAnMLPStudentIsChosenAndCalibratedOnNodesItNeverSaw(t *testing.T) {
	for _, flags := range []string{"", "--inductive"} {
		run := train(t, telltaleEdges(t), "--ignore-columns joined --student mlp", flags)
		summary := run.summary()
		require.Greater(t, summary.Teacher.ValAccuracy, 0.9)
		require.Less(t, summary.Student.ValAccuracy, 0.8, "the features alone allow about 69%")
		var confidence, nodes float64
		for _, row := range run.predictions() {
			if row.Split == "test" {
				confidence, nodes = confidence+float64(row.Confidence), nodes+1
			}
		}
		require.Less(t, confidence/nodes, 0.8)
	}
}

func TestExportPrintsTheRunsOwnFigures(t *testing.T) {
	const untimed = "--ignore-columns joined "
	for _, flags := range []string{
		untimed + "--student mlp --seed 5", untimed + "--student mlp --inductive", untimed + "--inductive --mode local", "--time-column joined",
	} {
		run := train(t, telltaleEdges(t), flags)
		summary := run.summary()
		for role, model := range map[runfolder.Phase]*runfolder.Model{runfolder.Teacher: summary.Teacher, runfolder.Student: summary.Student} {
			printed := command(t, "export", run, "--format int8 --out small --model", role).ends(fault.Done).stdout.String()
			require.Contains(t, printed, fmt.Sprintf("val  accuracy: %.2f%% in float32", 100*model.ValAccuracy), "%s %s", role, flags)
			require.Contains(t, printed, fmt.Sprintf("test accuracy: %.2f%% in float32", 100*model.TestAccuracy), "%s %s", role, flags)
		}
	}
}
