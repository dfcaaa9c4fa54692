package dataset

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// loadsOrRefuses wants a well-formed graph or an error that blames the input.
func loadsOrRefuses(t *testing.T, o Options) {
	g, err := Load(t.Context(), o)
	if err != nil {
		require.True(t, fault.IsInput(err), err)
		return
	}
	requireWellFormed(t, g)
}

func FuzzTables(f *testing.F) {
	f.Add(cleanNodes, cleanEdges, "", false)
	f.Add(customers, "a b 1\n# c\n", `{"a": [1, 5]}`, true)
	f.Add("Title\nid;v;class\n1;\"[1,2]\";x\n2;[3 4];y\n", "1;2;0,5\n", "id,w\n2,$5\n", true)
	f.Fuzz(func(t *testing.T, nodes, edges, features string, weighted bool) {
		o := withTables(t, Options{}, nodes, edges)
		if features != "" {
			o.Features = writeFile(t, "features", features)
		}
		if weighted {
			o.WeightColumn = "3"
		}
		loadsOrRefuses(t, o)
	})
}

func FuzzNPZ(f *testing.F) {
	keys := []string{"x", "y", "edge_index", "train_idx", "val_masks", "class_names", "adj_indptr", "adj_indices", "attr_shape", "attr_indptr"}
	for i, key := range keys {
		f.Add(uint8(i), append(smallArrays(nil)[key+".npy"], ints(0, 1, 1)...))
		f.Add(uint8(i), ints(0, 1, 1))
	}
	f.Add(uint8(0), smallArrays(nil)["x.npy"])
	f.Add(uint8(2), smallArrays(nil)["edge_index.npy"])
	f.Fuzz(func(t *testing.T, which uint8, member []byte) {
		changes, at := map[string][]byte{}, int(which)%len(keys)
		if at >= 6 {
			changes = map[string][]byte{
				"x": nil, "adj_indptr": ints(0, 1, 2, 2), "adj_indices": ints(1, 2),
				"attr_shape": ints(3, 2), "attr_indptr": ints(0, 1, 1, 2), "attr_indices": ints(1, 0), "attr_data": ints(4, 5),
			}
		}
		changes[keys[at]] = member
		loadsOrRefuses(t, smallNPZ(t, changes))
	})
}

func FuzzOGB(f *testing.F) {
	f.Add("0,1\n1,2\n", "1,0\n0,0\n0,2\n", "0\n1\n0\n", "0\n")
	f.Fuzz(func(t *testing.T, edges, features, labels, train string) {
		members := smallOGB(map[string]string{"raw/edge": edges, "raw/node-feat": features, "raw/node-label": labels, "split/time/train": train})
		loadsOrRefuses(t, Options{Dataset: writeFile(t, "a.zip", zipFile(t, members))})
	})
}
