package config

import (
	"maps"
	"math/rand/v2"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kerf-gnn/kerf/dataset"
)

// AutoTune is the Tune under which the data decides whether there is a race.
const AutoTune = 0

// Race is the settings that compete to be the teacher's.
type Race struct {
	// Trials lie beneath the user's settings, and no two give the same. The first is empty: the recipe's own.
	Trials []Values
	// Rounds gives the share of its epochs that a trial has run when each round ends.
	Rounds []float64
}

// raceSheet is a file in configs/races. Its settings and cases apply to every candidate.
type raceSheet struct {
	sheet
	rounds     []float64
	candidates []sheetCase
	further    []sheetCase // candidates that are too dear unless --tune asks for more
	vary       map[string][]string
}

func (s *raceSheet) readSpecial(key string, value *yaml.Node) (bool, error) {
	switch key {
	case "rounds":
		return true, value.Decode(&s.rounds)
	case "vary":
		return true, value.Decode(&s.vary)
	case "candidates":
		return true, readCandidates(value, &s.candidates)
	case "further":
		return true, readCandidates(value, &s.further)
	}
	return s.sheet.readSpecial(key, value)
}

func readCandidates(value *yaml.Node, candidates *[]sheetCase) error {
	var list sheet
	_, err := list.readSpecial("cases", value)
	*candidates = list.cases
	return err
}

// leastValidation is the fewest validation nodes on which a choice is more than noise.
const leastValidation = 100

// raceFor returns the race for data of some size and type of label, with the candidates that suit them.
func raceFor(data facts, given Values, tune int) (s *raceSheet) {
	for _, name := range []string{"tables", "large", "number", "tags", "usual"} {
		s = &raceSheet{}
		s.values = readEmbedded("races/"+name, s.readSpecial)
		if s.suits == nil || s.suits.holds(data, nil, nil) {
			break
		}
	}
	if tune != AutoTune {
		s.candidates = append(s.candidates, s.further...)
	}
	s.candidates = slices.DeleteFunc(s.candidates, func(c sheetCase) bool { return !c.when.holds(data, nil, given) })
	return s
}

// Race returns the trials for some data. It leaves out those that allowed refuses, and has only one if there is no race.
func (g Given) Race(summary dataset.Summary, allowed func(*Config) bool) (Race, error) {
	own, err := g.Resolve(summary)
	if err != nil {
		return Race{}, err
	}
	data := factsOf(summary.AsOfTraining())
	s := raceFor(data, g.Values(), own.Tune)
	wanted, attempts := own.Tune, 20*own.Tune // draws may repeat, above all when the user has fixed much
	// The recipe for tables samples at any depth.
	fixedDepth := own.Fanout != nil && (own.Recipe != tablesRecipe || g.Values()["fanout"] != "")
	open := g.LeavesModelOpen(own) && (own.Recipe == generalRecipe || own.Recipe == tablesRecipe) && !fixedDepth
	if own.Tune == AutoTune && open && summary.ValidationNodes >= leastValidation {
		wanted, attempts = len(s.candidates)+1, len(s.candidates)
	}
	race, seen := Race{Trials: []Values{{}}, Rounds: s.rounds}, []Values{own.Values()}
	random := rand.New(rand.NewPCG(own.Seed, 0))
	for attempt := 0; attempt < attempts && len(race.Trials) < wanted; attempt++ {
		trial := s.trial(attempt, g.Values(), data, random)
		if fixedDepth { // a fan-out sets it, and a sampled epoch is many steps
			maps.DeleteFunc(trial, func(name, _ string) bool { return slices.Contains([]string{"layers", "epochs", "patience"}, name) })
		}
		c, err := g.Over(trial).Resolve(summary)
		if err != nil || !allowed(c) || slices.ContainsFunc(seen, func(other Values) bool { return maps.Equal(other, c.Values()) }) {
			continue
		}
		race.Trials, seen = append(race.Trials, trial), append(seen, c.Values())
	}
	return race, nil
}

// trial returns a candidate as it is listed, or once all have been, with a third of what may vary drawn anew.
func (s *raceSheet) trial(attempt int, given Values, data facts, random *rand.Rand) Values {
	trial := merge(s.values, s.candidates[attempt%len(s.candidates)].values)
	for _, name := range slices.Sorted(maps.Keys(s.vary)) {
		if attempt >= len(s.candidates) && random.IntN(3) == 0 {
			trial[name] = s.vary[name][random.IntN(len(s.vary[name]))]
		}
	}
	sheet{cases: s.cases}.apply(trial, given, data)
	return trial
}
