package kerf

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/kerf-gnn/kerf/"

func TestImportsPointOneWay(t *testing.T) {
	heavy := []string{module + "coordinator", module + "worker", module + "partition/metis", "github.com/nats-io/", "gorgonia.org/"}
	for packages, forbidden := range map[string][]string{
		"./coordinator/...":         {module + "worker", "gorgonia.org/"},
		"./worker ./cmd/worker":     {module + "coordinator", module + "partition/metis", "gorgonia.org/cu"},
		"./cmd/coordinator":         {"gorgonia.org/cu"},
		"./cmd/predict ./partition": heavy,
		"./models":                  heavy,
		"./dataset":                 append([]string{module + "models", module + "partition"}, heavy...),
		"./coordinator/job":         {"github.com/nats-io/"},
	} {
		listed, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output()
		require.NoError(t, err)
		require.Contains(t, string(listed), module)
		for _, prefix := range forbidden {
			require.False(t, strings.Contains(string(listed), "\n"+prefix), "%s must not import %s", packages, prefix)
		}
	}
}

func TestTheTopLevelInternalPackagesAreLeaves(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-e", "-tags", "kerfcuda", "-deps", "./internal/...").Output()
	require.NoError(t, err)
	require.Contains(t, string(listed), module+"internal/device/cuda")
	for line := range strings.Lines(string(listed)) {
		if path, ours := strings.CutPrefix(line, module); ours {
			require.True(t, strings.HasPrefix(path, "internal/"), "a package under internal/ imports %s", path)
		}
	}
}

// A public package may give an internal type or constant a name of its own, and must then use that.
func TestPublicPackagesShowNoInternalTypes(t *testing.T) {
	for _, folder := range []string{
		"dataset", "dataset/dataflags", "dataset/schema", "models", "partition", "partition/metis", "worker", "worker/cuda",
		"coordinator", "coordinator/config", "coordinator/sweep",
		"coordinator/output/export", "coordinator/output/graphfile", "coordinator/output/report", "coordinator/output/terminal",
	} {
		paths, err := filepath.Glob(folder + "/*.go")
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, name := range slices.DeleteFunc(paths, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			assert.Empty(t, shownInternals(file), name)
		}
	}
}

// shownInternals returns the names from internal packages in a file's exported declarations.
func shownInternals(file *ast.File) (shown []string) {
	internal := map[string]bool{}
	for _, imported := range file.Imports {
		internal[path.Base(strings.Trim(imported.Path.Value, `"`))] = strings.Contains(imported.Path.Value, "/internal/")
	}
	ast.FileExports(file)
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")) {
				ast.Inspect(node.Type, visit)
			}
			return false
		case *ast.TypeSpec:
			_, renames := node.Type.(*ast.SelectorExpr)
			return !renames
		case *ast.ValueSpec:
			return node.Type != nil
		case *ast.SelectorExpr:
			if internal[types.ExprString(node.X)] {
				shown = append(shown, types.ExprString(node))
			}
		}
		return true
	}
	ast.Inspect(file, visit)
	return shown
}
