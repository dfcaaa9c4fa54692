package partition

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// A part file holds three zstd frames, so that a reader can stop after what it
// needs: nodes and edges, features, and what only prediction reads.

// twoMatrices, in place of the features' width, says that the TrainingFeatures come first.
const twoMatrices = -2

// ReadPart reads a part file.
func ReadPart(path string) (*Part, error) { return readPart(path, (*Part).readAll) }

// ReadPartEdges reads a part file without its features.
func ReadPartEdges(path string) (*Part, error) { return readPart(path, (*Part).readEdges) }

func readPart(path string, read func(*Part, *archiveReader) error) (*Part, error) {
	part := &Part{}
	if err := readArchive(path, partArchive, func(r *archiveReader) error { return read(part, r) }); err != nil {
		return nil, err
	}
	return part, nil
}

// ReadPartWithIDs also returns the user's id of each of the part's own nodes, and sets its Encoding and Times.
func ReadPartWithIDs(path string) (*Part, []string, error) {
	var ids []string
	part, err := readPart(path, func(part *Part, r *archiveReader) error {
		if err := part.readAll(r); err != nil {
			return err
		}
		ids, part.Encoding = r.texts(len(part.Nodes)), int32(r.number())
		if r.err != nil {
			return r.err
		}
		part.Times = readArray[float64](r)
		if part.Times == nil && errors.Is(r.err, io.EOF) { // the graph has none
			r.err = nil
		}
		return firstFlaw([]check{{"times", part.Times == nil || len(part.Times) == len(part.Nodes)}})
	})
	if err != nil {
		return nil, nil, err
	}
	if ids == nil {
		for _, node := range part.Nodes {
			ids = append(ids, strconv.Itoa(int(node)))
		}
	}
	return part, ids, nil
}

// writePart stores part. Features and ids stream from data without a copy.
func writePart(path string, part *Part, data *dataset.Graph) (File, error) {
	return writeArchive(path, partArchive, archiveVersion(data), func(w *archiveWriter) {
		part.writeEdges(w)
		w.endFrame()
		if data.TrainingFeatures.Rows > 0 {
			w.number(twoMatrices)
			writeRows(w, &data.TrainingFeatures, part.Nodes)
		}
		if data.Schema.Typed() {
			part.writeTypes(w, data)
		}
		writeRows(w, &data.Features, examplesAmong(part.Nodes, &data.Features))
		w.endFrame()
		w.texts(graph.Pick(data.IDs, part.Nodes))
		w.number(int(data.Encoding.Fingerprint()))
		if data.Times != nil {
			writeArray(w, graph.Pick(data.Times, part.Nodes))
		}
	})
}

func (p *Part) writeEdges(w *archiveWriter) {
	w.number(p.Index)
	for _, numbers := range [][]int32{p.Nodes, p.Labels, p.Halo, p.HaloParts, p.Adjacency.Offsets, p.Adjacency.Sources} {
		writeArray(w, numbers)
	}
	writeArray(w, p.Adjacency.Weights)
	writeArray(w, p.Splits)
	writeArray(w, p.HaloSplits)
	writeArray(w, p.Stages)
	writeArray(w, p.HaloStages)
	w.targets(p.Targets)
}

func (p *Part) readEdges(r *archiveReader) error {
	p.Index = r.number()
	for _, numbers := range []*[]int32{&p.Nodes, &p.Labels, &p.Halo, &p.HaloParts, &p.Adjacency.Offsets} {
		*numbers = readArray[int32](r)
	}
	p.Adjacency.Sources, p.Adjacency.Weights = readEdgeArray[int32](r), readEdgeArray[float32](r)
	p.Splits, p.HaloSplits = readArray[dataset.Split](r), readArray[dataset.Split](r)
	p.Stages, p.HaloStages = readArray[dataset.Stage](r), readArray[dataset.Stage](r)
	p.Targets = r.targets()
	p.Features.Rows = len(p.Nodes)

	nodes, halo, edges := len(p.Nodes), len(p.Halo), &p.Adjacency
	return firstFlaw([]check{
		{"node numbers", validNodes(p.Nodes) && validNodes(p.Halo)},
		{"part numbers", p.Index >= 0 && p.Index < MaxParts && len(p.HaloParts) == halo && within(p.HaloParts, 0, MaxParts)},
		{"labels", len(p.Labels) == nodes && within(p.Labels, dataset.Unlabelled, dataset.MaxClasses)},
		{"numbers or tags", p.Targets.Fits(nodes, dataset.MaxClasses)},
		{"splits", validSplits(p.Splits, nodes) && validSplits(p.HaloSplits, halo)},
		{"stages", validStages(p.Stages, nodes) && validStages(p.HaloStages, halo)},
		{"edges", validOffsets(edges.Offsets, nodes, len(edges.Sources)) && within(edges.Sources, 0, int32(nodes+halo))},
		{"edge weights", edges.Weights == nil || len(edges.Weights) == len(edges.Sources)},
	})
}

// writeRows writes the width, offsets, columns and values of features.Select(rows).
func writeRows(w *archiveWriter, features *dataset.Features, rows []int32) {
	w.number(features.Cols)
	stored := len(rows) * features.Cols
	if features.Sparse() {
		offsets := make([]int32, len(rows)+1)
		for i, row := range rows {
			offsets[i+1] = offsets[i] + features.Offsets[row+1] - features.Offsets[row]
		}
		stored = int(offsets[len(rows)])
		writeArray(w, offsets)
		w.number(stored)
		for _, row := range rows {
			columns, _ := features.Row(int(row))
			w.write(pages.Bytes(columns))
		}
	} else {
		w.number(absent)
		w.number(absent)
	}
	w.number(stored)
	for _, row := range rows {
		_, values := features.Row(int(row))
		w.write(pages.Bytes(values))
	}
}

func (p *Part) readAll(r *archiveReader) error {
	if err := p.readEdges(r); err != nil {
		return err
	}
	width := r.number()
	if width == severalTypes {
		err := p.readTypes(r, func(_ int, f *dataset.Features, width int) error { return readFeatures(r, f, width) })
		return cmp.Or(err, readFeatures(r, &p.Features, r.number()))
	}
	if width != twoMatrices {
		return readFeatures(r, &p.Features, width)
	}
	p.TrainingFeatures.Rows = len(p.Nodes)
	return cmp.Or(
		readFeatures(r, &p.TrainingFeatures, r.number()),
		readFeatures(r, &p.Features, r.number()),
		firstFlaw([]check{{"training features", p.TrainingFeatures.Cols == p.Features.Cols}}))
}

// readFeatures fills in f, of which only the rows are known.
func readFeatures(r *archiveReader, f *dataset.Features, width int) error {
	stored := readLayout(r, f, width)
	f.Values = readValues[float32](r, stored)
	return checkFeatures(f, stored)
}

// readLayout reads all of some features but their values, and returns how many those are.
func readLayout(r *archiveReader, f *dataset.Features, width int) (stored int) {
	*f = dataset.Features{Rows: f.Rows, Cols: width, Offsets: readArray[int32](r), Columns: readArray[int32](r)}
	return r.number()
}

func checkFeatures(f *dataset.Features, stored int) error {
	fits := int64(stored) == int64(f.Rows)*int64(f.Cols)
	if f.Sparse() {
		fits = validOffsets(f.Offsets, f.Rows, stored) && len(f.Columns) == stored && within(f.Columns, 0, int32(f.Cols))
	}
	return firstFlaw([]check{{"features", fits && f.Cols >= 0 && f.Cols <= dataset.MaxFeatures}})
}

// check is a condition on stored arrays. A checksum finds damage; these keep a
// file that some other program wrote from sending an index out of range.
type check struct {
	subject string
	holds   bool
}

func firstFlaw(checks []check) error {
	for _, c := range checks {
		if !c.holds {
			return fmt.Errorf("its %s do not fit the rest of it", c.subject)
		}
	}
	return nil
}

// within reports whether all values lie in [low, high).
func within[T element](values []T, low, high T) bool {
	for i, value := range values {
		scratch.PaceValues(i)
		if value < low || value >= high {
			return false
		}
	}
	return true
}

func validNodes(nodes []int32) bool {
	return slices.IsSorted(nodes) && within(nodes, 0, dataset.MaxNodes)
}

func validSplits(splits []dataset.Split, nodes int) bool {
	return len(splits) == nodes && within(splits, dataset.NoSplit, dataset.Test+1)
}

func validStages(stages []dataset.Stage, nodes int) bool {
	return stages == nil || len(stages) == nodes && within(stages, dataset.Training, dataset.Predicting+1)
}

func validOffsets(offsets []int32, rows, stored int) bool {
	return len(offsets) == rows+1 && offsets[0] == 0 && int(offsets[rows]) == stored && slices.IsSorted(offsets)
}
