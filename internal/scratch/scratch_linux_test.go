package scratch

import (
	"os"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/fault"
)

func TestAnArrayLargerThanTheBudgetStaysWithinIt(t *testing.T) {
	debug.FreeOSMemory()
	before, _ := resident()
	limit := before + 32<<20
	end := Limit(limit)
	defer end()
	values, err := Make[int32](int(limit / 2))
	require.NoError(t, err)
	require.True(t, InFile(values))

	const row = 1024
	var peak, sum, want int64
	for first := 0; first < len(values); first += row {
		Pace(first / row)
		values[first], want = int32(first), want+int64(first)
		now, _ := resident()
		peak = max(peak, now)
	}
	for run := range Runs(values) {
		for first := 0; first < len(run); first += row {
			sum += int64(run[first])
		}
		now, _ := resident()
		peak = max(peak, now)
	}
	assert.Equal(t, want, sum)
	assert.Less(t, peak, limit)

	end()
	assert.False(t, InFile(values))
	assert.Zero(t, mappedBytes.Load())
}

func TestAWindowStaysMappedWhileAnotherArrayIsRead(t *testing.T) {
	t.Run("small pages", func(t *testing.T) { checkWindowStays(t, false) })
	t.Run("huge pages", func(t *testing.T) { checkWindowStays(t, true) })
}

func checkWindowStays(t *testing.T, huge bool) {
	const windowBytes, orderedBytes = 12 << 20, 64 << 20
	defer Follow(Plan{Least: 1 << 20, Pages: 32 << 20, Huge: huge}, func(err error) { t.Fatal(err) })()
	random, ordered := Array[byte](windowBytes), Array[byte](orderedBytes)
	before := TrafficSoFar().Read
	for range Windows(random, windowBytes, 1) {
		for run := range Runs(ordered) {
			clear(run)
			for at := 0; at < len(random); at += pageSize {
				random[at]++
			}
		}
	}
	Evict()
	assert.InDelta(t, windowBytes+orderedBytes, TrafficSoFar().Read-before, windowBytes, "each is read once")
}

func TestWithoutALimitArraysAreOnTheHeap(t *testing.T) {
	values, err := Make[float32](smallBytes)
	require.NoError(t, err)
	assert.False(t, InFile(values))
	Free(values)
	assert.Zero(t, values[0])
}

func TestAListGivesBackWhatWasAppended(t *testing.T) {
	defer Limit(0)()
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SliceOf(rapid.Int32()), 1, 8).Draw(t, "pieces")
		spillAt := rapid.IntRange(0, len(pieces)).Draw(t, "spillAt")
		var lists [2]List[int32]
		for i := range lists {
			for at, piece := range pieces {
				require.NoError(t, lists[i].Append(piece))
				if at == spillAt {
					require.NoError(t, lists[i].spill())
				}
			}
		}
		joined, err := lists[0].Join()
		require.NoError(t, err)
		require.Equal(t, slices.Concat(pieces...), joined)
		again, err := lists[1].Pieces()
		require.NoError(t, err)
		require.True(t, slices.EqualFunc(pieces, again, slices.Equal))
		Free(append(again, joined)...)
		require.Zero(t, mappedBytes.Load())
	})
}

func TestAFileHasNoName(t *testing.T) {
	folder := t.TempDir()
	file, err := createUnnamed(folder)
	require.NoError(t, err)
	defer file.Close()
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestLackOfRoomIsAnError(t *testing.T) {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 16 << 20, Max: usual.Max}))
	_, err := Map[byte](32 << 20)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.ErrorIs(t, err, syscall.EFBIG)
	assert.ErrorContains(t, err, "no room for a scratch file of 32 MiB")
}

func TestAFolderInMemoryIsPassedOver(t *testing.T) {
	onDisk, err := Folder()
	require.NoError(t, err)
	folder, err := firstOnDisk("/dev/shm", onDisk)
	require.NoError(t, err)
	assert.Equal(t, onDisk, folder)
	_, err = firstOnDisk("/dev/shm")
	assert.True(t, fault.IsInput(err))
	assert.ErrorContains(t, err, "TMPDIR")
}
