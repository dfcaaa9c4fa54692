package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func FuzzSheet(f *testing.F) {
	f.Add("epochs: 20\nfanout: [5, 5]\nmemory-budget: 1GiB\ncores: 0-3\nignore-columns: [a, b]\n")
	f.Add("for: {nodes: [0, .inf]}\ncases:\n  - when: {sparse: 1, gnn: gat, unset: [hidden]}\n    hidden: 128\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := readSheet("config.yaml", strings.NewReader(text))
		if err == nil {
			s.apply(s.values, nil, factsOf(validated(5000, 500)))
			_, err = s.values.Config()
		}
		require.True(t, err == nil || fault.IsInput(err), err)
	})
}
