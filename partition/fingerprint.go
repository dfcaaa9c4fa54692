package partition

import (
	"crypto/sha256"
	"fmt"

	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// Fingerprint identifies the part by the nodes that it holds.
func (p *Part) Fingerprint() string { return fingerprint(p.Nodes) }

// Fingerprint identifies the cut: the part of every node.
func (t *NodeTable) Fingerprint() string { return fingerprint(t.Parts) }

// PartFingerprints returns the Fingerprint of each of k parts.
func (t *NodeTable) PartFingerprints(k int) []string {
	prints := make([]string, k)
	for index, nodes := range coarsen.Groups(t.Parts, k) {
		prints[index] = fingerprint(nodes)
	}
	return prints
}

func fingerprint(numbers []int32) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(pages.Bytes(numbers)))
}
