package config

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/configs"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
)

func validated(nodes, validation int) dataset.Summary {
	s := shaped(nodes, 20, false, 400, 400, 400)
	s.ValidationNodes = validation
	return s
}

// entrants returns the settings of each trial.
func entrants(t *testing.T, data dataset.Summary, line string) (all []*Config) {
	given, err := parse(t, line, "")
	require.NoError(t, err)
	race, err := given.Race(data, func(*Config) bool { return true })
	require.NoError(t, err)
	for _, trial := range race.Trials {
		c, err := given.Over(trial).Resolve(data)
		require.NoError(t, err)
		require.NoError(t, c.TeacherSpec(data).Validate())
		all = append(all, c)
	}
	return all
}

func TestThereIsARaceOnlyWhereTheModelIsOpen(t *testing.T) {
	data := validated(5000, 500)
	for line, trials := range map[string]int{
		"": 8, "--epochs 7": 8, "--tune 20": 20, "--tune 3": 3, "--tune 4 --layers 2 --recipe none": 4,
		"--tune 1": 1, "--layers 2": 1, "--hidden 8": 1, "--recipe general": 1, "--mode isolated": 1, "--fanout 5,5": 1, "--task link": 1,
	} {
		require.Len(t, entrants(t, data, line), trials, line)
	}
	require.Len(t, entrants(t, validated(5000, 99), ""), 1)
	require.Len(t, entrants(t, validated(200_000, 500), ""), 3)
	cora := cora
	cora.ValidationNodes = 500
	require.Len(t, entrants(t, cora, ""), 1, "it has a recipe of its own")
}

func TestTheUsersFlagsHoldInEveryTrial(t *testing.T) {
	for _, c := range entrants(t, validated(5000, 500), "--tune 30 --gnn sage --dropout 0.15 --skip=false --fanout 4,4,4") {
		require.Equal(t, []any{"sage", 0.15, false, 3}, []any{c.GNN, c.Teacher.Dropout.Hidden, c.Skip, c.Layers})
	}
}

func TestWithTimesTheDeepCandidateKeepsLayerNorm(t *testing.T) {
	data := validated(5000, 500)
	for _, norm := range []string{"batch", "layer"} {
		all := entrants(t, data, "")
		deep := all[slices.IndexFunc(all, func(c *Config) bool { return c.Layers >= 10 })]
		require.Equal(t, norm, deep.Norm)
		data.TrainingPeriod = &dataset.Period{Nodes: data.Nodes, Edges: 8 * data.Nodes}
	}
}

func TestEveryCandidateAndVariationIsValid(t *testing.T) {
	files, err := fs.Glob(configs.Recipes, "races/*")
	require.NoError(t, err)
	all := []dataset.Summary{validated(5000, 500), validated(200_000, 500), validated(5000, 500), validated(5000, 500), validated(5000, 500)}
	all[2].LabelType, all[3].LabelType = dataset.NumberLabel, dataset.TagLabels
	all[4].Schema.Types = []graph.NodeType{{Name: "asks", Features: 20}}
	all[4].GraphFeatures = 4
	require.Len(t, files, len(all))
	for _, data := range all {
		s := raceFor(factsOf(data), nil, MostTrials)
		var settings []Values
		for _, candidate := range s.candidates {
			settings = append(settings, candidate.values)
		}
		for name, choices := range s.vary {
			for _, choice := range choices {
				settings = append(settings, Values{name: choice})
			}
		}
		for _, values := range settings {
			require.Equal(t, values, values.In(TeacherGroup), "a trial changes only the teacher")
			_, err := values.Config()
			require.NoError(t, err)
		}
	}
}
