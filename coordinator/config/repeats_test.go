package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnyKeyThatIsSetTwiceIsRefused(t *testing.T) {
	for _, file := range []string{
		"weight_decay: 0\nweight-decay: 1", "edges: a.csv\nedges: b.csv", "cases: []\ncases: []", "cases: [{when: {nodes: 1, nodes: 2}}]",
	} {
		_, err := readSheet("run.yaml", strings.NewReader(file))
		require.ErrorContains(t, err, "is set twice", file)
	}
}
