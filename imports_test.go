package kerf

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/kerf-gnn/kerf/"

func TestImportsPointOneWay(t *testing.T) {
	heavy := []string{module + "coordinator", module + "worker", module + "partition/metis", "github.com/nats-io/", "gorgonia.org/"}
	for packages, forbidden := range map[string][]string{
		"./coordinator/...":         {module + "worker", module + "worker/internal/engine", "gorgonia.org/"},
		"./worker ./cmd/worker":     {module + "coordinator", module + "partition/metis", "gorgonia.org/cu"},
		"./cmd/coordinator":         {"gorgonia.org/cu"},
		"./cmd/predict ./partition": heavy,
		"./models":                  heavy,
		"./dataset":                 append([]string{module + "models", module + "partition"}, heavy...),
		"./coordinator/job":         {"github.com/nats-io/"},
	} {
		listed, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output()
		require.NoError(t, err)
		require.Contains(t, string(listed), module)
		for _, prefix := range forbidden {
			require.False(t, strings.Contains(string(listed), "\n"+prefix), "%s must not import %s", packages, prefix)
		}
	}
}
