package gpu

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// withProgram finds a shell script in Program's place.
func withProgram(t *testing.T, script string) (Inventory, error) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	require.NoError(t, os.WriteFile(filepath.Join(folder, Program), []byte("#!/bin/sh\n"+script), 0o755))
	return find()
}

func listing(t *testing.T, inventory Inventory) string {
	text, err := json.Marshal(inventory)
	require.NoError(t, err)
	return "echo '" + string(text) + "'"
}

func TestCardsAreDealtInTurn(t *testing.T) {
	cards := []protocol.GPU{{Index: 0, Name: "first", Bytes: 1}, {Index: 1, Name: "second", Bytes: 2}}
	inventory, err := withProgram(t, listing(t, Inventory{Version: protocol.ThisVersion(), Cards: cards}))
	require.NoError(t, err)
	require.FileExists(t, inventory.Executable)
	require.Equal(t, append(cards[:2:2], cards[0]), inventory.Deal(3))
	_, err = inventory.Only(2)
	require.EqualError(t, err, "there is no GPU 2: this host has [GPU 0 (first) GPU 1 (second)]")
}

func TestEachMissingThingIsNamed(t *testing.T) {
	for script, cause := range map[string]string{
		"echo 'libcuda.so.1: cannot open shared object file' >&2; exit 127":    "no NVIDIA driver",
		"echo 'libcublas.so.13: cannot open shared object file' >&2; exit 127": "cuBLAS is missing",
		"echo 'for details on: NoDevice'; exit 1":                              "sees no GPU",
		"echo 'for details on: SystemDriverMismatch'; exit 1":                  "SystemDriverMismatch",
		listing(t, Inventory{Version: protocol.ThisVersion()}):                 "sees no GPU",
		listing(t, Inventory{Cards: make([]protocol.GPU, 1)}):                  "not of this version",
	} {
		_, err := withProgram(t, script)
		require.ErrorContains(t, err, cause)
	}
	t.Setenv("PATH", "")
	_, err := find()
	require.ErrorContains(t, err, "make cuda")
}
