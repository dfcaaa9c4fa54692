package partition

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Manifest describes a partition, and all of its graph that a run needs to know
// besides the parts and the node table.
type Manifest struct {
	GraphHash string  `json:"graph_hash"` // dataset.Graph.Hash
	Options   Options `json:"options"`

	Graph       dataset.Summary     `json:"graph"`
	Sets        dataset.NodeSets    `json:"sets,omitempty"` // the kinds of node, if there are several
	Classes     []string            `json:"classes"`
	Encoding    *dataset.Encoding   `json:"encoding,omitempty"`
	ColumnStats dataset.ColumnStats `json:"column_stats"`
	Staged      bool                `json:"staged"`             // some nodes are hidden from training
	Warnings    []string            `json:"warnings,omitempty"` // dataset.Graph.Warnings

	// CutEdges counts the edges between two parts, as Graph.Edges counts all.
	CutEdges    int     `json:"cut_edges"`
	CutFraction float64 `json:"cut_fraction"`
	Seconds     float64 `json:"seconds"` // to split the graph and write the parts

	NodeFile File       `json:"node_table"`
	Parts    []PartInfo `json:"parts"`
}

// PartInfo describes one part.
type PartInfo struct {
	File
	Nodes           int `json:"nodes"`
	TrainNodes      int `json:"train_nodes"`
	ValidationNodes int `json:"val_nodes"`
	TestNodes       int `json:"test_nodes"`
	// Edges counts the edges that end in the part: an undirected one at both ends.
	Edges         int      `json:"edges"`
	CutEdges      int      `json:"cut_edges"` // those of Edges that start in another part
	Halo          int      `json:"halo"`
	FeatureValues int      `json:"feature_values"` // as stored: without the zeros when sparse; of the first type
	LargestDegree int      `json:"largest_degree,omitempty"`
	Inflows       []Inflow `json:"links"`
}

// Inflow is what a part receives from one other part.
type Inflow struct {
	Part  int `json:"part"`
	Edges int `json:"edges"`
	Halo  int `json:"halo"`
}

// Sizes returns the number of nodes in each part.
func (m *Manifest) Sizes() []int {
	sizes := make([]int, len(m.Parts))
	for index, part := range m.Parts {
		sizes[index] = part.Nodes
	}
	return sizes
}

// describe counts what one of k parts holds, leaving File empty.
func describe(part *Part, features *dataset.Features, k int) PartInfo {
	info := PartInfo{Nodes: len(part.Nodes), Edges: len(part.Adjacency.Sources), Halo: len(part.Halo), Inflows: []Inflow{}}
	var splits [dataset.Test + 1]int
	for row, node := range part.Nodes {
		splits[part.Splits[row]]++
		if int(node) < features.Rows {
			_, values := features.Row(int(node))
			info.FeatureValues += len(values)
		}
		info.LargestDegree = max(info.LargestDegree, len(part.Adjacency.SourcesOf(row)))
	}
	info.TrainNodes, info.ValidationNodes, info.TestNodes = splits[dataset.Train], splits[dataset.Validation], splits[dataset.Test]

	inflows := make([]Inflow, k)
	for _, other := range part.HaloParts {
		inflows[other].Halo++
	}
	for edge, source := range part.Adjacency.Sources {
		scratch.PaceValues(edge)
		if row := int(source) - len(part.Nodes); row >= 0 {
			inflows[part.HaloParts[row]].Edges++
		}
	}
	for other, inflow := range inflows {
		if inflow.Edges > 0 {
			inflow.Part = other
			info.Inflows = append(info.Inflows, inflow)
			info.CutEdges += inflow.Edges
		}
	}
	return info
}

// countCut sums the parts' cut edges.
func (m *Manifest) countCut() {
	for _, part := range m.Parts {
		m.CutEdges += part.CutEdges
	}
	if !m.Graph.Directed {
		m.CutEdges /= 2
	}
	m.CutFraction = float64(m.CutEdges) / float64(max(m.Graph.Edges, 1))
}

// envelope is the stored form of a manifest.
type envelope struct {
	Version   int             `json:"version"`
	SHA256    string          `json:"sha256"` // of Partition without white space
	Partition json.RawMessage `json:"partition"`
}

// ManifestVersion is the newest version of the manifest.
const ManifestVersion = 2

// version returns the oldest format whose readers train the same models from the parts.
func (m *Manifest) version() int {
	if m.Encoding.NeedsFormat2() || m.Graph.LabelType != dataset.ClassLabel || m.Graph.Schema.Typed() {
		return 2
	}
	return Version
}

func (m *Manifest) encode() ([]byte, error) {
	content, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(envelope{m.version(), fmt.Sprintf("%x", sha256.Sum256(content)), content}, "", " ")
}

func (m *Manifest) decode(stored []byte) error {
	var outer envelope
	if err := json.Unmarshal(stored, &outer); err != nil {
		return err
	}
	if outer.Version < Version || outer.Version > ManifestVersion {
		return fmt.Errorf("it has format version %d, and this Kerf reads versions %d to %d", outer.Version, Version, ManifestVersion)
	}
	var content bytes.Buffer
	if json.Compact(&content, outer.Partition) != nil || fmt.Sprintf("%x", sha256.Sum256(content.Bytes())) != outer.SHA256 {
		return errChecksum
	}
	if err := json.Unmarshal(content.Bytes(), m); err != nil {
		return err
	}
	consistent := len(m.Parts) == m.Options.K && m.Options.Validate(m.Graph.Nodes) == nil
	for index, part := range m.Parts {
		consistent = consistent && part.Name == partFileName(index)
		for _, inflow := range part.Inflows {
			consistent = consistent && inflow.Part >= 0 && inflow.Part < len(m.Parts)
		}
	}
	return firstFlaw([]check{
		{"parts", consistent}, {"file names", m.NodeFile.Name == nodeFileName}, {"kinds of node", m.Sets.Cover(m.Graph.Nodes)},
		{"types of node", m.typesFit()},
	})
}
