package dataset

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlainNPZ(t *testing.T) {
	o := smallNPZ(t, nil)
	g, _ := load(t, o)
	require.Equal(t, []string{"0>1", "1>0", "1>2", "2>1"}, edgeNames(g))
	require.Equal(t, []string{"2", "10"}, g.Classes)
	require.Equal(t, []int32{1, 0, Unlabelled}, g.Labels)
	require.Nil(t, g.Encoding)
	o.Directed = true
	g, _ = load(t, o)
	require.Equal(t, []string{"0>1", "1>2"}, edgeNames(g))
}

func TestEveryTypeAndOrderGivesTheSameGraph(t *testing.T) {
	want, _ := load(t, smallNPZ(t, nil))
	for name, changes := range map[string]map[string][]byte{
		"float64":    {"x": npyFile("<f8", false, []float64{1, 2, 3, 4, 5, 6}, 3, 2)},
		"float16":    {"x": npyFile("<f2", false, []uint16{0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600}, 3, 2)},
		"uint8":      {"x": npyFile("|u1", false, []uint8{1, 2, 3, 4, 5, 6}, 3, 2)},
		"big-endian": {"x": npyFile(">i4", false, []int32{1, 2, 3, 4, 5, 6}, 3, 2)},
		"Fortran":    {"x": npyFile("<f4", true, []float32{1, 3, 5, 2, 4, 6}, 3, 2)},
		"int16 y":    {"y": npyFile("<i2", false, []int16{10, 2, -300}, 3, 1)},
		"float y":    {"y": npyFile("<f4", false, []float32{10, 2, float32(math.NaN())}, 3)},
		"text y":     {"y": npyFile("<U2", false, []int32{'1', '0', '2', 0, 0, 0}, 3)},
		"by column":  {"edge_index": npyFile("<u2", true, []uint16{0, 1, 1, 2, 1, 0}, 2, 3)},
		"by row":     {"edge_index": nil, "edges": npyFile("<i4", false, []int32{0, 1, 1, 2, 1, 0}, 3, 2)},
		"compressed": {
			"edge_index": nil, "adj_indptr": ints(0, 1, 2, 2), "adj_indices": ints(1, 2),
			"x": nil, "attr_shape": ints(3, 2), "attr_indptr": ints(0, 2, 5, 7),
			"attr_indices": ints(1, 0, 0, 1, 0, 0, 1), "attr_data": ints(2, 1, 1, 4, 2, 5, 6),
		},
	} {
		got, _ := load(t, smallNPZ(t, changes))
		require.Equal(t, want.Hash(), got.Hash(), name)
	}
	sparse, _ := load(t, smallNPZ(t, map[string][]byte{"x": npyFile("<f4", true, []float32{0, 0, 5, 2, 0, 0}, 3, 2)}))
	require.Equal(t, []float32{0, 2, 0, 0, 5, 0}, sparse.Features.ToDense().Values)
}

func TestMasksHoldSeveralSplits(t *testing.T) {
	o := smallNPZ(t, map[string][]byte{
		"y":           ints(0, 1, 0),
		"train_masks": npyFile("|b1", false, []bool{true, false, false, false, true, false}, 2, 3),
		"val_masks":   npyFile("|b1", true, []bool{false, false, true, false, false, true}, 2, 3),
		"test_masks":  npyFile("|b1", false, []bool{false, true, false, false, true, false}, 3, 2),
	})
	for index, want := range [][]Split{{Train, Validation, Test}, {Test, Train, Validation}} {
		o.SplitIndex = index
		g, _ := load(t, o)
		require.Equal(t, want, g.Splits)
	}
	o.SplitIndex = 2
	requireRefusal(t, o, "--split-index 2", "2 split")
}

func TestBadArraysAreRefused(t *testing.T) {
	for want, changes := range map[string]map[string][]byte{
		"edge_index entry 3: 7 is not":     {"edge_index": npyFile("<i8", false, []int64{0, 1, 1, 7}, 2, 2)},
		"4294967297 is not":                {"edge_index": npyFile("<i8", false, []int64{0, 1, 1, 1<<32 + 1}, 2, 2)},
		"x: the value at [1, 0] is +Inf":   {"x": npyFile("<f8", false, []float64{1, 1e300, 3}, 3, 1)},
		"y has shape [2]":                  {"y": ints(0, 1)},
		"node 1 is in both train and test": {"train_idx": ints(0, 1), "test_idx": ints(1)},
		`type "|O"`:                        {"x": npyFile("|O", false, []byte{0})},
		"has no edge_index":                {"edge_index": nil},
		"no training node":                 {"y": nil},
		"should rise":                      {"adj_indptr": ints(0, 2, 1, 2), "adj_indices": ints(1, 2)},
	} {
		requireRefusal(t, smallNPZ(t, changes), "g.npz", want)
	}
	fractions := smallNPZ(t, map[string][]byte{"y": npyFile("<f4", false, []float32{0, 0.5, 1}, 3)})
	fractions.LabelType = "class"
	requireRefusal(t, fractions, "g.npz", "class 0.5")
	file := zipFile(t, smallArrays(nil))
	file[bytes.Index(file, []byte{0, 0, 0x80, 0x3f})] ^= 1
	requireRefusal(t, Options{Dataset: writeFile(t, "g.npz", file)}, "g.npz: x", "checksum")
	requireRefusal(t, Options{Dataset: writeFile(t, "g.npz", file[:len(file)/2])}, "g.npz", "not a whole")
}

func TestClaimedSizesAllocateNothing(t *testing.T) {
	claim := npyFile("<i8", false, []byte{}, 2, 1<<31)
	planetoidClaim := writeFile(t, "ind.big.allx", "\x80\x04\x95\x10\x00\x00\x00\x00\x00\x00\x00\x8e\x00\x00\x00\x80\x01\x00\x00\x00")
	for _, o := range []Options{
		smallNPZ(t, map[string][]byte{"edge_index": claim}),
		smallNPZ(t, map[string][]byte{"edge_index": claim, "x": nil, "y": nil}),
		smallNPZ(t, map[string][]byte{"x": npyFile("<f4", false, []byte{}, 1<<30, 1<<30, 16)}),
		smallNPZ(t, map[string][]byte{
			"format": npyFile("|S3", false, []byte("coo")), "shape": ints(4e8, 4e8), "data": ints(1), "row": ints(0), "col": ints(1),
		}),
		{Dataset: writeFile(t, "g.mtx", "%%MatrixMarket matrix coordinate pattern general\n400000000 400000000 1\n1 2\n")},
		{Dataset: writeFile(t, "a.zip", zipFile(t, smallOGB(map[string]string{"raw/num-edge-list": "2147483648\n"})))},
		{Dataset: planetoidClaim},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		requireRefusal(t, o, filepath.Base(o.Dataset), "size")
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
	}
}

func TestPicklesAreNeverRun(t *testing.T) {
	requireRefusal(t, Options{Dataset: writeFile(t, "ind.odd.allx", "cbuiltins\nprint\n(S'hello'\ntR.")}, "ind.odd.allx", "builtins.print")
}

func TestOGBFolderAndZip(t *testing.T) {
	want, _ := load(t, smallNPZ(t, map[string][]byte{"train_idx": ints(0), "val_idx": ints(1)}))
	folder := t.TempDir()
	for name, content := range smallOGB(nil) {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, content, 0o644))
	}
	archive := writeFile(t, "arxiv.zip", zipFile(t, smallOGB(nil)))
	for _, o := range []Options{
		{Dataset: archive}, {Dataset: folder}, {Dataset: filepath.Join(folder, "arxiv")},
		{Dataset: "ogbn-arxiv", DataDir: folder}, {Dataset: "OGBN_Arxiv", DataDir: filepath.Dir(archive)},
	} {
		o.DataMirror = emptyMirror(t)
		got, _ := load(t, o)
		require.Equal(t, want.Hash(), got.Hash(), o.Dataset)
	}
	for want, changes := range map[string]map[string]string{
		`edge.csv.gz line 2: "3" is not a node`: {"raw/edge": "0,1\n1,3\n"},
		"node-feat.csv.gz has 2 rows":           {"raw/node-feat": "1,2\n3,4\n"},
		`node-feat.csv.gz line 2: "x"`:          {"raw/node-feat": "1,2\n3,x\n5,6\n"},
		"test.csv.gz line 1: node 0 is in both": {"split/time/test": "0\n"},
	} {
		requireRefusal(t, Options{Dataset: writeFile(t, "a.zip", zipFile(t, smallOGB(changes)))}, want)
	}
}

func TestAnInterruptedLoadSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for _, o := range []Options{smallNPZ(t, nil), withTables(t, Options{}, cleanNodes, cleanEdges)} {
		_, err := Load(ctx, o)
		require.ErrorIs(t, err, context.Canceled)
	}
}
