// Command typed writes the typed graph that a run trains on as plain arrays, for the benchmark's peers.
//
//	go run ./scripts/bench/typed PARTITIONS OUT
//
// OUT gets schema.json and little-endian files: x_TYPE, and offsets_RELATION, sources_RELATION and weights_RELATION, which
// list each target's edges. labels and splits are those of the first type. Rows lie in the order that Kerf's workers give them.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/partition"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: typed PARTITIONS OUT")
	}
	files, err := arraysOf(os.Args[1])
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(os.Args[2], name), content, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func arraysOf(dir string) (map[string][]byte, error) {
	parts, err := partition.Open(dir)
	if err != nil {
		return nil, err
	}
	local, err := partition.Join(parts.Sources(), partition.View{Stage: graph.Training, Owners: make([]int32, len(parts.Parts))})
	if err != nil {
		return nil, err
	}
	schema, examples := parts.Graph.Schema, local.Features.Rows
	relations, err := parts.Sets.Group(local.Nodes).Split(&local.Adjacency, schema.Relations)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"labels": pages.Bytes(local.Labels[:examples]), "splits": pages.Bytes(local.Splits[:examples])}
	for index, features := range append([]graph.Features{local.Features}, local.OtherFeatures...) {
		files[fmt.Sprint("x_", index)] = pages.Bytes(features.ToDense().Values)
	}
	for index, edges := range relations {
		if edges.Weights == nil {
			edges.Weights = slices.Repeat([]float32{1}, len(edges.Sources))
		}
		files[fmt.Sprint("offsets_", index)] = pages.Bytes(edges.Offsets)
		files[fmt.Sprint("sources_", index)] = pages.Bytes(edges.Sources)
		files[fmt.Sprint("weights_", index)] = pages.Bytes(edges.Weights)
	}
	files["schema.json"], err = json.Marshal(schema)
	return files, err
}
