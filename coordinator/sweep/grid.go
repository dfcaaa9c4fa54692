// Package sweep runs a grid of settings, each cell as an ordinary run.
package sweep

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Axes are the flags that may be lists. The last varies fastest; only it
// leaves the teacher the same.
var Axes = []string{"k", "gnn", "mode", "workers", "device", studentAxis}

const (
	studentAxis = "compression-rate"
	mostCells   = 100_000
)

// Grid is what a sweep varies.
type Grid struct {
	Lists map[string][]string // by axis; one that is left out does not vary
	Seeds int                 // counted from --seed
}

// cell holds one value of each axis that varies, and a seed.
type cell config.Values

// cells lists the grid seed by seed, so that a sweep cut short covers all of it.
func (g Grid) cells(given config.Given) ([]cell, error) {
	base, err := given.Config()
	if err != nil {
		return nil, err
	}
	if g.Seeds < 1 || g.Seeds > mostCells {
		return nil, fault.Inputf("--seeds %d: give 1 to %d", g.Seeds, mostCells)
	}
	var cells []cell
	for i := range g.Seeds {
		cells = append(cells, cell{"seed": strconv.FormatUint(base.Seed+uint64(i), 10)})
	}
	for _, axis := range Axes {
		values, err := spell(axis, g.Lists[axis])
		switch {
		case err != nil:
			return nil, err
		case len(values) == 0:
			continue
		case len(cells)*len(values) > mostCells:
			return nil, fault.Inputf("the grid has more than %d runs; shorten a list", mostCells)
		case axis == studentAxis && len(values) > 1 && (base.StudentKind == config.NoStudent || base.StudentHidden > 0):
			return nil, fault.Inputf("--%s changes nothing beside --student none or --student-hidden; leave one out", axis)
		}
		var wider []cell
		for _, c := range cells {
			for _, value := range values {
				wider = append(wider, c.with(axis, value))
			}
		}
		cells = wider
	}
	return distinct(cells, base.K), nil
}

// distinct merges the cells that would be one run, because a run has no more workers than parts.
func distinct(cells []cell, k int) []cell {
	seen := map[string]bool{}
	return slices.DeleteFunc(cells, func(c cell) bool {
		parts, err := strconv.Atoi(cmp.Or(c["k"], strconv.Itoa(k)))
		workers, _ := strconv.Atoi(c["workers"])
		if err == nil && parts > 0 && workers > parts {
			c["workers"] = strconv.Itoa(parts)
		}
		repeated := seen[c.name()]
		seen[c.name()] = true
		return repeated
	})
}

// spell checks an axis's values, and returns each once, in its usual spelling.
func spell(axis string, texts []string) (values []string, err error) {
	flag := config.Flags().Lookup(axis)
	for _, text := range texts {
		if err := flag.Value.Set(strings.TrimSpace(text)); err != nil {
			return nil, fault.Inputf("--%s cannot be %q: %w", axis, text, err)
		}
		if value := flag.Value.String(); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values, nil
}

func (c cell) with(axis, value string) cell {
	c = maps.Clone(c)
	c[axis] = value
	return c
}

// name returns the name of the cell's folder, such as k10-gcn-exact-big-seed0.
func (c cell) name() string {
	var name strings.Builder
	for _, axis := range Axes {
		switch {
		case c[axis] == "":
		case axis == "k" || axis == "workers":
			name.WriteString(axis + c[axis] + "-")
		default:
			name.WriteString(c[axis] + "-")
		}
	}
	return name.String() + "seed" + c["seed"]
}

// teacher names the teacher that the cell needs.
func (c cell) teacher() string { return c.with(studentAxis, "").name() }
