package export

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kerf-gnn/kerf/models/modeltest"
)

// python/tests/test_agreement.py runs the files in onnxruntime.

// fields returns the contents of a message's nested fields at a path of field numbers.
func fields(t *testing.T, m []byte, path ...protowire.Number) (found []string) {
	if len(path) == 0 {
		return []string{string(m)}
	}
	for len(m) > 0 {
		number, _, size := protowire.ConsumeField(m)
		require.Positive(t, size)
		if _, _, tag := protowire.ConsumeTag(m); number == path[0] {
			content, _ := protowire.ConsumeBytes(m[tag:])
			found = append(found, fields(t, content, path[1:]...)...)
		}
		m = m[size:]
	}
	return found
}

func TestTheFileNamesItsInputsAndLeavesNAndEFree(t *testing.T) {
	_, cases := modeltest.OnAPath(t)
	file := convert(cases[1].Model).Marshal()
	const graph, node, initializer, input, output = 7, 1, 5, 11, 12
	require.Equal(t, []string{"x", "edge_index"}, fields(t, file, graph, input, 1))
	require.Equal(t, []string{"N", "E"}, fields(t, file, graph, input, 2, 1, 2, 1, 2))
	require.Equal(t, []string{"logits"}, fields(t, file, graph, output, 1))
	defined := slices.Concat(fields(t, file, graph, input, 1), fields(t, file, graph, initializer, 8), fields(t, file, graph, node, 2))
	require.Subset(t, defined, append(fields(t, file, graph, node, 1), "logits"))
}
