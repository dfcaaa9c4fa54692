package partition

import (
	"path/filepath"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset"
)

const nodeFileName = "nodes.zst"

// NodeTable has a row for each node of the whole graph.
type NodeTable struct {
	Parts   []int32
	Labels  []int32
	Targets dataset.Targets
	Splits  []dataset.Split
	Stages  []dataset.Stage // nil when training may see every node
	IDs     []string        // nil when they are the node numbers
}

// ID returns a node's id as the user wrote it.
func (t *NodeTable) ID(node int) string {
	if t.IDs == nil {
		return strconv.Itoa(node)
	}
	return t.IDs[node]
}

// ReadNodes reads the folder's node table.
func (f *Folder) ReadNodes() (*NodeTable, error) {
	t, nodes := &NodeTable{}, f.Graph.Nodes
	err := readArchive(filepath.Join(f.Dir, nodeFileName), nodeArchive, func(r *archiveReader) error {
		t.Parts, t.Labels = readArray[int32](r), readArray[int32](r)
		t.Splits, t.Stages = readArray[dataset.Split](r), readArray[dataset.Stage](r)
		t.IDs, t.Targets = r.texts(len(t.Parts)), r.targets()
		return firstFlaw([]check{
			{"part numbers", len(t.Parts) == nodes && within(t.Parts, 0, int32(len(f.Parts)))},
			{"labels", len(t.Labels) == nodes && within(t.Labels, dataset.Unlabelled, int32(len(f.Classes)))},
			{"numbers or tags", t.Targets.Type() == f.Graph.LabelType && t.Targets.Fits(nodes, len(f.Classes))},
			{"splits", validSplits(t.Splits, nodes)},
			{"stages", t.Stages == nil || len(t.Stages) == nodes},
		})
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func writeNodes(dir string, graph *dataset.Graph, owners []int32) (File, error) {
	return writeArchive(filepath.Join(dir, nodeFileName), nodeArchive, archiveVersion(graph), func(w *archiveWriter) {
		writeArray(w, owners)
		writeArray(w, graph.Labels)
		writeArray(w, graph.Splits)
		writeArray(w, graph.Stages)
		w.texts(graph.IDs)
		w.targets(graph.Targets)
	})
}
