package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// ringTables writes a ring of nodes, and returns the flags that name it.
func ringTables(t *testing.T, nodes int, header string, cells func(node int) string) []any {
	var table, edges strings.Builder
	fmt.Fprintln(&table, "id,"+header)
	fmt.Fprintln(&edges, "source,target")
	for node := range nodes {
		fmt.Fprintf(&table, "n%d,%s\n", node, cells(node))
		fmt.Fprintf(&edges, "n%d,n%d\n", node, (node+1)%nodes)
	}
	var flags []any
	for name, text := range map[string]string{"nodes": table.String(), "edges": edges.String()} {
		path := filepath.Join(t.TempDir(), name+".csv")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		flags = append(flags, "--"+name, runfolder.Folder(path))
	}
	return flags
}

func TestMixedUnitsAreScaledBesideATextColumn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	data := ringTables(t, 600, "label,town,amounts", func(int) string {
		class := random.IntN(2)
		return fmt.Sprintf("%d,t%d,[%f %f]", class, random.IntN(10), 5e4+1e4*random.NormFloat64(), (float64(class)+0.4*random.NormFloat64())/1000)
	})
	r := train(t, data, "--k 1 --epochs 60 --student none")
	summary, err := r.ReadSummary()
	require.NoError(t, err)
	require.Greater(t, summary.Teacher.TestAccuracy, 0.75)
}

func TestARunRemembersThatNoLabelIsUnknown(t *testing.T) {
	data := ringTables(t, 60, "label", func(node int) string { return []string{"a", "b", "unknown"}[node%3] })
	command(t, data, "--out", newResult(t)).ends(fault.BadInput).says("--unlabelled")
	r := train(t, data, "--k 1 --epochs 1 --student none --unlabelled=")
	given, err := config.FromFile(r.Config())
	require.NoError(t, err)
	c, err := given.Config()
	require.NoError(t, err)
	require.Equal(t, []string{""}, c.Data.Unlabelled)
}

// The sample's classes are small, so a new run would draw another split for them.
func TestAStoredTeacherKeepsItsSplitOnOtherParts(t *testing.T) {
	teacher := newResult(t)
	require.NoError(t, os.CopyFS(teacher.String(), os.DirFS(format1+"run")))
	command(t, "resume", teacher).ends(fault.Done)
	settings, err := config.FromFile(teacher.Config())
	require.NoError(t, err)
	values := settings.Values()
	values["nodes"], values["edges"] = format1Data.Nodes, format1Data.Edges
	var text strings.Builder
	require.NoError(t, values.Portable().Write(&text))
	require.NoError(t, os.WriteFile(teacher.Config(), []byte(text.String()), 0o644))

	student := newResult(t)
	command(t, "--k 1 --student-epochs 2 --teacher", teacher, "--out", student).ends(fault.Done).says("keeping the split")
	command(t, "--student-epochs 2 --teacher", teacher, "--nodes", runfolder.Folder(values.Portable()["nodes"]),
		"--edges", runfolder.Folder(values.Portable()["edges"]), "--out", newResult(t)).ends(fault.Done)
	command(t, "--split-seed 5 --teacher", teacher, "--out", newResult(t)).ends(fault.BadInput).says("leave the data flags out")
}
