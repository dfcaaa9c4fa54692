package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/kerf-gnn/kerf/configs"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/task"
)

const (
	autoRecipe = "auto"
	noRecipe   = "none"
	// generalRecipe is chosen when no other is made for the data.
	generalRecipe = "general"
	tablesRecipe  = "tables"
)

var recipeNames = sync.OnceValue(func() []string {
	files, _ := fs.Glob(configs.Recipes, "*.yaml") // the pattern is valid
	names := []string{autoRecipe}
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".yaml"))
	}
	return names
})

func readRecipe(name string) (recipe sheet) {
	recipe.values = readEmbedded(name, recipe.readSpecial)
	return recipe
}

func readEmbedded(name string, special func(string, *yaml.Node) (bool, error)) Values {
	file, err := configs.Recipes.Open(name + ".yaml")
	if err != nil {
		panic(err)
	}
	defer file.Close()
	values, err := readYAML(name, file, special)
	if err != nil {
		panic(err) // a test reads every file
	}
	return values
}

// Config returns the settings that hold before the data is known. They are
// enough to load it, cut it and start the workers.
func (g Given) Config() (*Config, error) {
	values := g.Values()
	if name := values["recipe"]; name != "" && name != autoRecipe {
		values = merge(readRecipe(name).values, values)
	}
	return values.Config()
}

// Resolve returns the settings for one data set, with the recipe's beneath the user's.
func (g Given) Resolve(summary dataset.Summary) (*Config, error) {
	if summary.Rows { // ready-made parts need no flag to say so
		g = g.Over(Values{"task": task.Edge})
	}
	given, data := g.Values(), factsOf(summary.AsOfTraining())
	name := given["recipe"]
	if name == "" || name == autoRecipe {
		name = cmp.Or(task.Of(given.task()).Traits().Recipe, chooseRecipe(data))
	}
	labels := cmp.Or(task.Of(given.task()).Traits().LabelType, summary.LabelType)
	values := Values{"metric": task.DefaultMetric(labels)}
	readRecipe(name).apply(values, given, data)
	if summary.Timed() && values["norm"] == "batch" { // whose statistics would include later rows
		values["norm"] = "layer"
	}
	g.file.apply(values, g.flags, data)
	// A fan-out that was asked for says how deep the model is, better than a recipe can.
	if asked := given["fanout"]; asked != "" && asked != noFanout && given["layers"] == "" {
		values["layers"] = strconv.Itoa(strings.Count(asked, ",") + 1)
	}
	values = merge(values, g.flags, Values{"recipe": name})
	c, err := values.Config()
	if err != nil {
		return nil, err
	}
	c.LabelType = labels
	if name != noRecipe && values["compression-rate"] == "" {
		c.widenStudent(summary)
	}
	return c, c.adoptGraphFeatures(summary)
}

// chooseRecipe knows a benchmark by its shape, because a name is no proof: a
// user's products.csv is not ogbn-products.
func chooseRecipe(data facts) string {
	for _, name := range recipeNames()[1:] {
		if suits := readRecipe(name).suits; suits != nil && suits.holds(data, nil, nil) {
			return name
		}
	}
	return generalRecipe
}

// facts is what a recipe may know about the data. Yes is 1 and no is 0.
type facts map[string]float64

func factsOf(s dataset.Summary) facts {
	yes := map[bool]float64{true: 1}
	ratio := func(a, b int) float64 { return float64(a) / float64(max(b, 1)) }
	commonest, rarest, present := 0, s.TrainNodes, 0
	var chance float64 // that two training nodes have the same class
	for _, count := range s.TrainPerClass {
		if count == 0 {
			continue
		}
		commonest, rarest, present = max(commonest, count), min(rarest, count), present+1
		chance += ratio(count, s.TrainNodes) * ratio(count, s.TrainNodes)
	}
	homophily := 1.0
	if s.TrainEdges >= leastEdgesToJudge && chance < 1 {
		homophily = (s.Homophily - chance) / (1 - chance)
	}
	degree := ratio(2*s.Edges, s.Nodes)
	if s.Timed() { // whose edges are counted for each way that they may be crossed
		degree = ratio(s.Edges, s.Nodes)
	}
	return facts{
		"nodes": float64(s.Nodes), "features": float64(s.Features), "classes": float64(s.Classes) * yes[s.LabelType == dataset.ClassLabel],
		"size":             float64(s.Nodes) + float64(s.Edges)/16,
		"degree":           degree,
		"labels-per-class": ratio(s.TrainNodes, present),
		"density":          s.Density,
		"majority":         ratio(commonest, s.TrainNodes),
		"minority":         ratio(rarest*present, s.TrainNodes),
		"homophily":        homophily,
		"sparse":           yes[s.Sparse], "encoded": yes[s.Encoded], "featureless": yes[s.Featureless],
		"long-tailed": float64(s.LongTailed),
		"unscaled":    yes[s.Unscaled], "from-edges": yes[s.GraphFeatures > 0],
		"labels": float64(s.TrainNodes), "tables": yes[s.Schema.Typed()],
		"rows": yes[s.Rows], "timed": yes[s.Timed()],
		"number": yes[s.LabelType == dataset.NumberLabel], "tags": yes[s.LabelType == dataset.TagLabels],
	}
}

// with adds what is known of the settings so far, and is not one flag's value.
func (f facts) with(settings Values) facts {
	f = maps.Clone(f)
	f["depth"], _ = strconv.ParseFloat(cmp.Or(settings["layers"], Flags().Lookup("layers").DefValue), 64) // Config checks it
	f["sampled"] = 0
	if settings["fanout"] != "" && settings["fanout"] != noFanout {
		f["sampled"] = 1
	}
	return f
}

// leastEdgesToJudge is the fewest edges between training nodes from which
// homophily is told. With fewer, neighbours are taken to be alike.
const leastEdgesToJudge = 50

// condition holds when all its clauses do.
type condition struct {
	ranges   map[string][2]float64 // of facts, ends included
	settings Values
	unset    []string // flags that the user did not give
}

func (c *condition) read(node *yaml.Node) error {
	c.ranges = map[string][2]float64{}
	known := factsOf(dataset.Summary{}).with(nil)
	var err error
	c.settings, err = readValues(node, func(key string, value *yaml.Node) (bool, error) {
		if key == "unset" {
			if value.Decode(&c.unset) != nil {
				return true, lineError(value, "unset takes a list of flags' names")
			}
			return true, nil
		}
		if _, isFact := known[key]; !isFact {
			return false, nil
		}
		var ends [2]float64
		if value.Decode(&ends[0]) == nil {
			ends[1] = ends[0]
		} else if value.Decode(&ends) != nil {
			return true, lineError(value, "%s takes a number, or [least, most]", key)
		}
		c.ranges[key] = ends
		return true, nil
	})
	if err != nil {
		return fmt.Errorf("%w (conditions are settings, unset, %s)", err, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return nil
}

func (c *condition) holds(data facts, settings, given Values) bool {
	for name, ends := range c.ranges {
		if data[name] < ends[0] || data[name] > ends[1] {
			return false
		}
	}
	for name, wanted := range c.settings {
		text, set := settings[name]
		if !set {
			text = Flags().Lookup(name).DefValue
		}
		if text != wanted {
			return false
		}
	}
	return !slices.ContainsFunc(c.unset, func(name string) bool { return given[name] != "" })
}
