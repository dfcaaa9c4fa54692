package checkpoint

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func after(epochs int) *Checkpoint {
	state := &job.State{
		Weights: []float32{1, -2}, Adam: job.Adam{Steps: epochs, Mean: []float32{3, 4}, Square: []float32{5, 6}},
		Epochs: epochs, Open: &job.Epoch{Number: epochs + 1},
	}
	return &Checkpoint{GraphHash: "abc", Models: map[runfolder.Phase]Model{runfolder.Teacher: {Jobs: []*job.State{state}}}}
}

func TestTheNewestTwoAreKept(t *testing.T) {
	store := Store(t.TempDir())
	none, err := store.Latest(nil)
	require.NoError(t, err)
	require.Nil(t, none)

	for epochs := range 12 {
		require.NoError(t, store.Save(after(epochs)))
	}
	numbers, err := store.numbers()
	require.NoError(t, err)
	require.Equal(t, []int{12, 11}, numbers)
	latest, err := store.Latest(nil)
	require.NoError(t, err)
	require.Equal(t, after(11), latest)
}

func TestADamagedCheckpointGivesWayToTheOneBefore(t *testing.T) {
	store := Store(t.TempDir())
	require.NoError(t, store.Save(after(1)))
	require.NoError(t, store.Save(after(2)))
	whole, err := os.ReadFile(store.path(2))
	require.NoError(t, err)

	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(whole)-1).Draw(t, "at")
		damaged := whole[:at:at]
		if rapid.Bool().Draw(t, "flipped") {
			damaged = append(append(damaged, ^whole[at]), whole[at+1:]...)
		}
		require.NoError(t, os.WriteFile(store.path(2), damaged, 0o666))
		var told error
		latest, err := store.Latest(func(err error) { told = err })
		require.NoError(t, err)
		require.Equal(t, after(1), latest)
		require.ErrorContains(t, told, store.path(2))
	})
}

func TestOtherFilesInTheFolderAreLeftAlone(t *testing.T) {
	store := Store(t.TempDir())
	strays := []string{"00000001.ckpt.bak", "00000009.ckpt~", "7.ckpt", "notes.txt"}
	for _, name := range append(strays, ".00000003.ckpt123456") {
		require.NoError(t, os.WriteFile(filepath.Join(string(store), name), []byte("stray"), 0o666))
	}
	for epochs := range 4 {
		require.NoError(t, store.Save(after(epochs)))
	}
	latest, err := store.Latest(nil)
	require.NoError(t, err)
	require.Equal(t, after(3), latest)

	require.NoError(t, store.Clear())
	left, err := fs.Glob(os.DirFS(string(store)), "*")
	require.NoError(t, err)
	require.Equal(t, strays, left)
}
