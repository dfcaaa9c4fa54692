package config

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/dataset/dataflags"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

const configFlag = "config"

// Values holds settings by their flags' names, as they would be typed.
type Values map[string]string

// Given is what the user asked for. A recipe fills in the rest once the data is known.
type Given struct {
	flags Values
	file  sheet
}

// FromFlags collects the flags that were set, and the file that --config names.
// Flags that train does not have are passed over.
func FromFlags(flags *pflag.FlagSet) (Given, error) {
	values := Values{}
	flags.Visit(func(flag *pflag.Flag) {
		if GroupOf(flag) != "" {
			values[flag.Name] = textOf(flag)
		}
	})
	path, named := values[configFlag]
	delete(values, configFlag)
	if !named {
		return Given{flags: values}, nil
	}
	given, err := FromFile(path)
	return given.With(values), err
}

// FromFile reads a config file.
func FromFile(path string) (Given, error) {
	file, err := os.Open(path)
	if err != nil {
		return Given{}, fault.Inputf("--config: %w", err)
	}
	defer file.Close()
	sheet, err := readSheet(path, file)
	return Given{file: sheet}, err
}

// DataOf returns the data settings of a config file, whatever its others are.
func DataOf(path string) (dataset.Options, error) {
	given, err := FromFile(path)
	if err != nil {
		return dataset.Options{}, err
	}
	settings, err := given.Values().In(DataGroup).Config()
	if err != nil {
		return dataset.Options{}, err
	}
	return settings.Data, nil
}

// With returns g as if values had been given as flags too.
func (g Given) With(values Values) Given { return Given{merge(g.flags, values), g.file} }

// Over returns g with values for the settings that it leaves open.
func (g Given) Over(values Values) Given {
	g.file.values = merge(values, g.file.values)
	return g
}

// Without returns g with the settings of a group left open.
func (g Given) Without(group Group) Given {
	g.flags, g.file.values = maps.Clone(g.flags), maps.Clone(g.file.values)
	for name := range g.Values().In(group) {
		delete(g.flags, name)
		delete(g.file.values, name)
	}
	return g
}

// Values returns the settings that were given, whatever the data.
func (g Given) Values() Values { return merge(g.file.values, g.flags) }

func merge(layers ...Values) Values {
	merged := Values{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// In returns the values of the flags in some groups.
func (v Values) In(groups ...Group) Values {
	flags, kept := Flags(), maps.Clone(v)
	maps.DeleteFunc(kept, func(name, _ string) bool { return !slices.Contains(groups, GroupOf(flags.Lookup(name))) })
	return kept
}

func (v Values) task() string { return strings.ToLower(v["task"]) }

// Config returns the defaults with v applied.
func (v Values) Config() (*Config, error) {
	config, taskName, unasked := defaults(), v.task(), task.Of(v.task()).Traits().Defaults
	flags, v := config.flags(), merge(unasked, v)
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if err := flags.Set(name, v[name]); err != nil {
			return nil, fault.Inputf("%w", err)
		}
		flag := flags.Lookup(name)
		text := flag.Value.String()
		err := cmp.Or(task.CheckUse(taskName, "--"+name), task.CheckUse(taskName, "--"+name+" "+text))
		if err != nil && text != cmp.Or(unasked[name], flag.DefValue) {
			return nil, err
		}
	}
	config.Data.EdgeRows = task.ReadsRows(config.Task)
	config.Data.Pairs = config.Traits().LabelType == dataset.PairLabels
	return config, config.check()
}

// Values returns every setting.
func (c *Config) Values() Values {
	values := Values{}
	bound := *c // binding a flag writes to its variable
	flags := bound.flags()
	bound = *c
	flags.VisitAll(func(flag *pflag.Flag) { values[flag.Name] = textOf(flag) })
	delete(values, configFlag)
	return values
}

func textOf(flag *pflag.Flag) string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return joinList(list.GetSlice())
	}
	return flag.Value.String()
}

// joinList writes a list as pflag reads one.
func joinList(items []string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{items}) // a Builder never fails
	return strings.TrimSuffix(line.String(), "\n")
}

// pathFlags may name files, which a later run must find from any folder.
var pathFlags = []string{"dataset", "data-dir", "nodes", "edges", "features", "tables", "schema", "partitions", "teacher", "init-from"}

// Portable returns v as a run folder keeps it: paths are absolute, and the
// folder's own name and any password are left out.
func (v Values) Portable() Values {
	kept := maps.Clone(v)
	delete(kept, "out")
	for _, name := range pathFlags {
		// A bare word may be a benchmark's name, even beside a folder of that name.
		isPath := v[name] != "" && (name != "dataset" || strings.ContainsAny(v[name], "./"))
		if isPath {
			kept[name] = absolute(v[name])
		}
	}
	if v["nats"] != "" {
		kept["nats"] = wire.Redact(v["nats"])
	}
	return kept
}

// absolute rewrites each of a flag's paths.
func absolute(text string) string {
	paths := strings.Split(text, dataflags.PathSeparator)
	for i, path := range paths {
		if whole, err := filepath.Abs(path); err == nil {
			paths[i] = whole
		}
	}
	return strings.Join(paths, dataflags.PathSeparator)
}

// yamlOf returns a flag's text as a config file has it.
func yamlOf(flag *pflag.Flag, text string) *yaml.Node {
	value := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	isPaths := flag.Value.Type() == dataflags.PathsType
	if isPaths && strings.Contains(text, dataflags.PathSeparator) {
		value = &yaml.Node{Kind: yaml.SequenceNode}
		for path := range strings.SplitSeq(text, dataflags.PathSeparator) {
			value.Content = append(value.Content, yamlOf(flag, path))
		}
	} else if isPaths || strings.HasPrefix(flag.Value.Type(), "string") {
		value.SetString(text)
	}
	return value
}

// Write writes v as a config file, in the order of the help.
func (v Values) Write(w io.Writer) error {
	document := &yaml.Node{Kind: yaml.MappingNode}
	var group Group
	Flags().VisitAll(func(flag *pflag.Flag) {
		text, set := v[flag.Name]
		if !set || text == "" && flag.DefValue == "" {
			return
		}
		key, value := &yaml.Node{Kind: yaml.ScalarNode, Value: flag.Name}, yamlOf(flag, text)
		if GroupOf(flag) != group {
			group = GroupOf(flag)
			key.HeadComment = string(group)
		}
		document.Content = append(document.Content, key, value)
	})
	return yaml.NewEncoder(w).Encode(document)
}
