package graphfile

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Gephi's GML importer leaves entities such as &#235; undecoded, and GML has no other way to write a letter beyond ASCII.
func TestGephiIsSentToTheFormatThatSpellsItsLettersOut(t *testing.T) {
	folder, _ := finishedRun(t, false, awkwardIDs)
	var gexf strings.Builder
	require.NoError(t, Write(&gexf, folder, GEXF, "", nil))
	require.Contains(t, gexf.String(), "Zoë")

	page, err := os.ReadFile("../../../docs/graph-files.md")
	require.NoError(t, err)
	require.Contains(t, strings.Join(strings.Fields(string(page)), " "), "GEXF for Gephi")
}
