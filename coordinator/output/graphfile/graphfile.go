// Package graphfile exports a run's graph with its predictions: as GEXF, for Gephi and
// networkx, or as GML.
package graphfile

import (
	"bufio"
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/coordinator/output/export"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

// Format is a kind of graph file.
type Format string

// The formats.
const (
	GEXF Format = "gexf"
	GML  Format = "gml"
)

// valueType is named as in GEXF.
type valueType string

const (
	integer valueType = "integer"
	decimal valueType = "float"
	long    valueType = "long"
	double  valueType = "double"
	text    valueType = "string"
)

// attribute is something that each node carries. An empty value is left out.
type attribute struct {
	name  string
	title string // what a reader shows, if not the name
	kind  valueType
	value func(*runfolder.Prediction) string
}

// encoder writes one format, in the order of its methods. It leaves errors to
// the buffered writer, which keeps the first.
type encoder interface {
	begin(directed bool)
	node(number int, row *runfolder.Prediction)
	beginEdges()
	edge(source, target int32, weight string) // the weight may be empty
	end()
}

// Write exports a finished run. A node's prediction is that of model: the
// teacher, the student, or when empty the last one trained. GEXF also gets the columns, which may be nil.
func Write(w io.Writer, folder export.Folder, format Format, model export.Phase, columns *dataset.NodeColumns) error {
	summary, err := folder.ReadSummary()
	if err != nil {
		return err
	}
	if model == runfolder.Student && summary.Student == nil {
		return fault.Inputf("%s has no student; pass --model teacher", folder)
	}
	parts, err := export.Parts(folder, summary)
	if err != nil {
		return err
	}
	nodes, err := parts.ReadNodes()
	if err != nil {
		return err
	}
	out, attributes := bufio.NewWriterSize(w, 1<<16), attributesOf(summary, model)
	if parts.Graph.Schema.Typed() {
		nameByType(nodes, parts.Sets)
	}
	if parts.Sets != nil {
		attributes = append(attributes, attribute{name: "kind", kind: text, value: func(r *runfolder.Prediction) string { return r.Kind }})
	}
	var e encoder
	switch format {
	case GEXF:
		e = newGEXF(out, withColumns(attributes, columns), nodes.IDs)
	case GML:
		e = &gml{out, attributes}
	default:
		return fault.Inputf("%q is not a graph format; use %s or %s", format, GEXF, GML)
	}

	e.begin(parts.Graph.Directed)
	if err := writeNodes(e, folder, nodes, parts); err != nil {
		return err
	}
	e.beginEdges()
	for index := range parts.Parts {
		part, err := partition.ReadPartEdges(parts.PartPath(index))
		if err != nil {
			return err
		}
		writeEdges(e, part, parts.Graph.Directed)
	}
	e.end()
	return out.Flush()
}

func attributesOf(summary *runfolder.Summary, model runfolder.Phase) []attribute {
	type row = *runfolder.Prediction
	prediction := func(r row) string { return r.Teacher }
	if summary.Student != nil && model != runfolder.Teacher {
		prediction = func(r row) string { return r.Student }
	}
	attributes := []attribute{
		{name: "part", kind: integer, value: func(r row) string { return strconv.Itoa(r.Part) }},
		{name: "class", kind: text, value: func(r row) string { return r.Label }},
		{name: "prediction", kind: text, value: prediction},
		{name: "split", kind: text, value: func(r row) string { return r.Split }},
	}
	if summary.Graph.LabelType == dataset.NumberLabel {
		for _, a := range []*attribute{&attributes[1], &attributes[2]} {
			cell := a.value
			a.kind, a.value = double, func(r row) string { return asDecimal(cell(r)) }
		}
	}
	// The run keeps only the last model's probabilities.
	if summary.Student != nil && model == runfolder.Teacher || summary.Graph.LabelType != dataset.ClassLabel {
		return attributes
	}
	attributes = append(attributes, attribute{name: "confidence", kind: decimal, value: func(r row) string { return formatDecimal(r.Confidence) }})
	if summary.Graph.PositiveClass != "" {
		attributes = append(attributes, attribute{name: "score", kind: decimal, value: func(r row) string { return formatDecimal(r.Score) }})
	}
	return attributes
}

// formatDecimal always writes a point, without which GML reads an integer. NaN is left out.
func formatDecimal(value float32) string {
	if math.IsNaN(float64(value)) {
		return ""
	}
	return withPoint(strconv.FormatFloat(float64(value), 'f', -1, 32))
}

// asDecimal does the same for a cell, which may be empty.
func asDecimal(cell string) string {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return ""
	}
	return withPoint(strconv.FormatFloat(value, 'f', -1, 64))
}

func withPoint(digits string) string {
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits
}

// nameByType gives the nodes of a typed graph ids that begin with their table. Those without one go by their place.
func nameByType(nodes *partition.NodeTable, types dataset.NodeSets) {
	ids := make([]string, len(nodes.Parts))
	for _, set := range types {
		for place := range int(set.Count) {
			node := int(set.First) + place
			own := nodes.ID(node)
			if set.First > 0 {
				own = cmp.Or(strings.TrimPrefix(own, graph.JoinID(set.Name, "")), "#"+strconv.Itoa(place))
			}
			ids[node] = graph.JoinID(set.Name, own)
		}
	}
	nodes.IDs = ids
}

func writeNodes(e encoder, folder runfolder.Folder, nodes *partition.NodeTable, parts *partition.Folder) error {
	changed := fault.Inputf("the predictions in %s no longer list each node once, in the order in which the run wrote them", folder)
	number, examples := 0, parts.Graph.Examples()
	var types dataset.NodeSets
	if parts.Graph.Schema.Typed() {
		types = parts.Sets
	}
	err := folder.ReadPredictions(func(row runfolder.Prediction) error {
		if types != nil {
			row.Kind, row.Node, row.Key = types[0].Name, row.ID(), ""
		}
		if number == examples || row.ID() != nodes.ID(number) {
			return changed
		}
		e.node(number, &row)
		number++
		return nil
	})
	if err != nil {
		return err
	}
	if number < examples {
		return changed
	}
	unanswered := float32(math.NaN())
	for _, set := range types {
		for ; number < int(set.First+set.Count); number++ {
			e.node(number, &runfolder.Prediction{
				Kind: set.Name, Node: strings.TrimPrefix(nodes.ID(number), graph.JoinID(set.Name, "")),
				Part: int(nodes.Parts[number]), Confidence: unanswered, Score: unanswered,
			})
		}
	}
	return nil
}

// writeEdges writes the edges that end in a part; an undirected one, which is
// stored at both ends, only at its higher end.
func writeEdges(e encoder, part *partition.Part, directed bool) {
	numbers, edges := slices.Concat(part.Nodes, part.Halo), &part.Adjacency
	for row, target := range part.Nodes {
		for edge := edges.Offsets[row]; edge < edges.Offsets[row+1]; edge++ {
			source, weight := numbers[edges.Sources[edge]], ""
			if !directed && source > target {
				continue
			}
			if edges.Weights != nil {
				weight = formatDecimal(edges.Weights[edge])
			}
			e.edge(source, target, weight)
		}
	}
}

func write(out *bufio.Writer, texts ...string) {
	for _, piece := range texts {
		_, _ = out.WriteString(piece) // Flush reports the error
	}
}
