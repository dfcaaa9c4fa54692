package config

import (
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Write writes one config file that means what the flags and the file mean together, from any folder.
func (g Given) Write(w io.Writer) error {
	if err := g.Values().Portable().Write(w); err != nil {
		return err
	}
	cases := g.foldedCases()
	if len(cases) == 0 {
		return nil
	}
	return yaml.NewEncoder(w).Encode(map[string]any{"cases": cases})
}

// foldedCases returns the file's cases as they must read once the flags are settings of the file. A case beats
// those, and its "unset" does not see them, so what the flags decide is settled here.
func (g Given) foldedCases() (cases []map[string]any) {
	flagged := func(name string) bool { return g.flags[name] != "" }
	for _, c := range g.file.cases {
		if slices.ContainsFunc(c.when.unset, flagged) {
			continue
		}
		when := map[string]any{}
		for fact, ends := range c.when.ranges {
			when[fact] = ends
		}
		for name, wanted := range c.when.settings.Portable() {
			when[name] = wanted
		}
		values := maps.Clone(c.values)
		for name := range g.flags {
			delete(values, name)
		}
		folded := map[string]any{"when": when}
		for name, text := range values {
			folded[name] = text
		}
		cases = append(cases, folded)
	}
	return cases
}
