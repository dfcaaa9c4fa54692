package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatWasGivenMeansTheSameOnceWritten(t *testing.T) {
	const file = `
lr: 0.5
hidden: 7
cases:
  - {when: {nodes: [10, .inf], sparse: 1}, lr: 0.25, epochs: 9, residual: yes}
  - {when: {unset: [hidden, layers]}, dropout: 0.125}
  - {when: {gnn: gat}, heads: 1}
  - {when: {nodes: 5}, patience: 3}
  - {alpha: 0.5, fanout: [3, 4]}
`
	for _, line := range []string{"", "--lr 0.75", "--layers 2", "--gnn gat --epochs 4"} {
		given, err := parse(t, line, file)
		require.NoError(t, err)
		var written strings.Builder
		require.NoError(t, given.Write(&written))
		require.Equal(t, resolve(t, cora, line, file), resolve(t, cora, "", written.String()), "%s\n%s", line, &written)
	}
}
