package checkpoint

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRead gives each input its right checksum, so that it reaches the decoders.
func FuzzRead(f *testing.F) {
	samples := "../../cmd/coordinator/testdata/"
	store := Store(f.TempDir())
	require.NoError(f, store.Save(after(1)))
	for _, path := range []string{
		store.path(1), samples + "format1/run/checkpoints/00000012.ckpt", samples + "format2/race/run/checkpoints/00000255.ckpt",
	} {
		stored, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(stored[:len(stored)-crc32.Size])
	}
	path := filepath.Join(f.TempDir(), "fuzzed.ckpt")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, binary.BigEndian.AppendUint32(slices.Clone(data), crc32.ChecksumIEEE(data)), 0o666))
		c, err := read(path)
		if err != nil {
			require.Nil(t, c)
			require.ErrorContains(t, err, path)
		} else {
			require.NotNil(t, c)
		}
	})
}
