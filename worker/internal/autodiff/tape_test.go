package autodiff

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/models"
)

func TestAClosedTapeIsCollected(t *testing.T) {
	spec := program.Spec{Architecture: models.MLP, Features: 3, Classes: 2, Layers: 2, Hidden: 4, Norm: "none"}
	tape, err := New(program.Compile(spec, program.Options{}))
	require.NoError(t, err)
	require.NoError(t, tape.Close())
	closed := weak.Make(tape)
	runtime.GC()
	require.Nil(t, closed.Value())
}
