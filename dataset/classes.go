package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// setClasses labels each node by name; "" is no class.
func (g *Graph) setClasses(source string, names []string) error {
	index := map[string]int32{}
	for _, name := range names {
		if name == "" {
			continue
		}
		index[name] = 0
		if err := checkLimit("classes", len(index), MaxClasses); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	g.Classes = sortedNames(index)
	for label, class := range g.Classes {
		index[class] = int32(label)
	}
	index[""] = Unlabelled
	g.Labels = make([]int32, len(names))
	for node, name := range names {
		g.Labels[node] = index[name]
	}
	return nil
}

// sortedNames returns copies of the keys: whole numbers by value, then other text.
func sortedNames[T any](set map[string]T) []string {
	names := slices.SortedFunc(maps.Keys(set), func(a, b string) int {
		x, errX := strconv.ParseInt(a, 10, 64)
		y, errY := strconv.ParseInt(b, 10, 64)
		switch {
		case errX == nil && errY == nil:
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
		case errX == nil:
			return -1
		case errY == nil:
			return 1
		}
		return cmp.Compare(a, b)
	})
	for i, name := range names {
		names[i] = strings.Clone(name) // or it would keep a block of its file in memory
	}
	return names
}
