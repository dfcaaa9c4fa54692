package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models"
)

func shaped(nodes, features int, sparse bool, perClass ...int) dataset.Summary {
	s := dataset.Summary{Nodes: nodes, Edges: 5 * nodes, Features: features, Sparse: sparse, Classes: len(perClass), TrainPerClass: perClass}
	for _, count := range perClass {
		s.TrainNodes += count
	}
	return s
}

var cora = shaped(2708, 1433, true, slices.Repeat([]int{20}, 7)...)

func parse(t *testing.T, line, file string) (Given, error) {
	args := strings.Fields(line)
	if file != "" {
		path := filepath.Join(t.TempDir(), "run.yaml")
		require.NoError(t, os.WriteFile(path, []byte(file), 0o666))
		args = append(args, "--config", path)
	}
	flags := Flags()
	flags.SetNormalizeFunc(cli.Normalize)
	require.NoError(t, flags.Parse(args))
	return FromFlags(flags)
}

func resolve(t *testing.T, data dataset.Summary, line, file string) *Config {
	given, err := parse(t, line, file)
	require.NoError(t, err)
	c, err := given.Resolve(data)
	require.NoError(t, err)
	return c
}

func TestAFlagBeatsTheFileWhichBeatsTheRecipe(t *testing.T) {
	c := resolve(t, cora, "--hidden 24 --gnn=GraphSAGE", "\ufeffhidden: 48\r\nweight_decay: 1e-2\r\nresidual: yes\r\nignore-columns: [a, 'b,c']\r\n")
	require.Equal(t, []any{24, "sage", 0.01, true, []string{"a", "b,c"}, "cora", "row"},
		[]any{c.Hidden, c.GNN, c.Teacher.WeightDecay, c.Residual, c.Data.IgnoreColumns, c.Recipe, c.FeatureNorm})
}

func TestCasesSeeTheDataAndTheSettingsSoFar(t *testing.T) {
	const file = `
recipe: none
cases:
  - {when: {nodes: [1000, .inf], sparse: 1}, gnn: gat}
  - {when: {gnn: gat}, lr: 0.5}
  - {when: {gnn: gcn, unset: [layers]}, epochs: 7}`
	for line, want := range map[string][2]float64{"": {0.5, 200}, "--gnn gcn": {0.01, 7}, "--gnn gcn --layers 3": {0.01, 200}} {
		c := resolve(t, cora, line, file)
		require.Equal(t, want, [2]float64{c.Teacher.LearningRate, float64(c.Teacher.Epochs)}, line)
	}
}

func TestMistakesInAFileAreNamedByLine(t *testing.T) {
	for file, want := range map[string]string{
		"k: 2\nhiden: 3":                 `line 2: unknown setting "hiden"; did you mean hidden?`,
		"dropout: 1":                     `line 1: dropout: cannot be "1"`,
		"lr: .nan":                       "above 0",
		"k: [1, 2]":                      "one value",
		"epochs:":                        "one value",
		"lr: 1\nlr: 2":                   "line 2: lr is set twice",
		"- k":                            "expected settings",
		"k: 1\n---\nk: 2":                "second YAML document",
		"cases: [{when: {node: 3}}]":     "conditions are",
		"cases: [{when: {}, k: 3}]":      "only the models",
		strings.Repeat("#", 1<<20) + " ": "1 MiB",
	} {
		_, err := parse(t, "", file)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "run.yaml")
		require.True(t, fault.IsInput(err))
	}
}

func TestWrittenSettingsReadBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, text := defaults(), rapid.OneOf(rapid.SampledFrom([]string{"null", "007", "~", "a: b", "yes"}), rapid.StringMatching(`[ -~é]{1,8}`))
		c.Data.LabelColumn, c.PositiveClass = text.Draw(t, "column"), text.Draw(t, "class")
		c.Data.IgnoreColumns = rapid.SliceOfN(text, 1, 3).Draw(t, "ignored")
		c.Data.EdgeFeatures = rapid.SliceOfN(text, 1, 3).Draw(t, "edge features")
		c.Seed, c.Teacher.LearningRate = rapid.Uint64().Draw(t, "seed"), rapid.Float64Range(1e-9, 10).Draw(t, "rate")
		c.Hidden, c.K = rapid.IntRange(0, 9).Draw(t, "hidden"), rapid.SampledFrom([]int{AutoK, 3}).Draw(t, "k")
		c.Fanout, c.MemoryLimit = rapid.SampledFrom([][]int{nil, {-1}, {15, -1}}).Draw(t, "fanout"), rapid.Int64Range(-1, 1<<40).Draw(t, "limit")
		var file bytes.Buffer
		require.NoError(t, c.Values().Write(&file))
		read, err := readSheet("config.yaml", &file)
		require.NoError(t, err)
		back, err := read.values.Config()
		require.NoError(t, err)
		require.Equal(t, c, back)
	})
}

func TestAStoredConfigHoldsNoPassword(t *testing.T) {
	stored := Values{"nats": "nats://ann:secret@one:4222,nats://secret@two:4222", "nodes": "config.go", "out": "here"}.Portable()
	require.NotContains(t, stored["nats"], "secret")
	require.True(t, filepath.IsAbs(stored["nodes"]))
	require.NotContains(t, stored, "out")
}

func TestStudentWidthsAndHeads(t *testing.T) {
	for line, want := range map[string][2]int{
		"--hidden 128 --compression-rate big":                      {13, 0},
		"--hidden 4 --compression-rate big":                        {1, 0},
		"--hidden features --compression-rate small":               {717, 0},
		"--gnn gat --hidden 64 --heads 8 --compression-rate big":   {6, 6},
		"--gnn gat --hidden 64 --heads 8 --student-hidden 20":      {20, 5},
		"--gnn gat --hidden 64 --heads 0 --compression-rate small": {32, 8},
		"--gnn gat --hidden 64 --student mlp":                      {13, 0},
	} {
		c := resolve(t, cora, line, "")
		student := c.StudentSpec(c.TeacherSpec(cora))
		require.NoError(t, student.Validate())
		var options struct{ Heads int }
		require.NoError(t, json.Unmarshal([]byte(cmp.Or(student.Options, "{}")), &options))
		require.Equal(t, want, [2]int{student.Hidden, options.Heads}, line)
	}
}

func TestEveryRecipeGivesValidModels(t *testing.T) {
	for _, recipe := range recipeNames() {
		for _, gnn := range []string{"gcn", "sage", "gat", "gat --hidden 50"} {
			for _, data := range []dataset.Summary{cora, shaped(500_000, 20, false, 1000, 99_000), shaped(2, 1, false, 1, 0)} {
				c := resolve(t, data, "--recipe "+recipe+" --gnn "+gnn, "")
				teacher := c.TeacherSpec(data)
				require.NoError(t, teacher.Validate(), recipe, gnn)
				require.NoError(t, c.StudentSpec(teacher).Validate(), recipe, gnn)
			}
		}
	}
}

func TestBenchmarksAreKnownByTheirShape(t *testing.T) {
	for want, data := range map[string]dataset.Summary{
		"cora":     cora,
		"citeseer": shaped(3327, 3703, true, slices.Repeat([]int{20}, 6)...),
		"pubmed":   shaped(19717, 500, true, 20, 20, 20),
		"arxiv":    shaped(169343, 128, false, slices.Repeat([]int{2000}, 40)...),
		"products": shaped(2449029, 100, false, slices.Repeat([]int{4000}, 47)...),
		"general":  shaped(2708, 1433, true, slices.Repeat([]int{230}, 7)...),
	} {
		require.Equal(t, want, resolve(t, data, "", "").Recipe)
	}
}

func TestSkewedClassesAreNotJudgedByAccuracy(t *testing.T) {
	require.Equal(t, "auc", resolve(t, shaped(9000, 10, false, 100, 4900), "", "").Metric)
	require.Equal(t, "f1", resolve(t, shaped(9000, 10, false, 100, 100, 4800), "--hidden 8", "").Metric)
	require.Equal(t, "accuracy", resolve(t, shaped(9000, 10, false, 2400, 2600), "", "").Metric)
}

func TestAModelThatIsSpeltOutGetsNoExtras(t *testing.T) {
	for _, data := range []dataset.Summary{shaped(90_000, 128, false, 9000, 9000, 9000), shaped(30_000, 8000, true, 9000, 9000)} {
		c := resolve(t, data, "--layers 3 --hidden 256 --dropout 0.5", "")
		require.Equal(t, models.Dropout{Hidden: 0.5}, c.Teacher.Dropout)
		require.Equal(t, models.Spec{Architecture: "gcn", Layers: 3, Hidden: 256, Norm: "none"}, c.TeacherSpec(dataset.Summary{}))
	}
}

func TestALargeBenchmarkIsSampledUnlessTheModelIsSpeltOut(t *testing.T) {
	products := dataset.Summary{Nodes: 2449029, Features: 100, Classes: 47}
	for line, want := range map[string][]int{
		"": {15, 10, 5}, "--gnn gat": {15, 10, 5}, "--fanout none": nil, "--layers 3 --hidden 256": nil, "--fanout 5,-1": {5, -1},
	} {
		c := resolve(t, products, line, "")
		require.Equal(t, want, c.Fanout, line)
		require.Equal(t, want != nil, c.Teacher.Epochs < 100, line)
		require.True(t, want == nil || len(want) == c.Layers, line)
	}
	require.Equal(t, []int{4, -1}, resolve(t, cora, "", "fanout: [4, -1]").Fanout)
}
