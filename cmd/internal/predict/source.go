// Package predict is the predict command: it loads a model and a graph, and
// gives the model's answers as a table or over HTTP.
package predict

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// Source names a model, and a graph by Data or by Part.
type Source struct {
	Model string
	Data  dataset.Options
	Part  string
	// MemoryBudget is in bytes; 0 is what the machine has.
	MemoryBudget int64
	// AllowDrift accepts data that no longer looks as it did in training.
	AllowDrift bool

	use func(*models.Model) error // refuses a model that the command cannot use; may be nil
}

// predictor is a model and the graph that it answers for.
type predictor struct {
	model *models.Model
	graph *dataset.Graph
	// byID is built when the first id is looked up.
	byID func() map[string]int32
}

func newPredictor(model *models.Model, graph *dataset.Graph) *predictor {
	p := &predictor{model: model, graph: graph}
	p.byID = sync.OnceValue(func() map[string]int32 {
		nodes := make(map[string]int32, len(p.ids()))
		for node, id := range p.ids() {
			nodes[id] = int32(node)
		}
		return nodes
	})
	return p
}

// ids returns those of the nodes that get an answer, or none if they go by their numbers.
func (p *predictor) ids() []string { return p.graph.IDs[:min(len(p.graph.IDs), p.graph.Examples())] }

// open loads the source. Unless needsNodes, a model that reads no edges may come without a graph.
func (s Source) open(ctx context.Context, notes io.Writer, needsNodes bool) (*predictor, error) {
	named := cmp.Or(s.Data.Dataset, s.Data.Nodes, s.Data.Edges, s.Data.Features, s.Data.Tables)
	switch {
	case s.Model == "":
		return nil, fault.Inputf("--model is missing; name a run's student.safetensors or teacher.safetensors")
	case s.Part != "" && named != "":
		return nil, fault.Inputf("--part %s is a graph, and so is %s; name only one", s.Part, named)
	case isFolder(s.Model):
		return nil, fault.Inputf("--model %s is a folder; name a model's file, such as its student.safetensors", s.Model)
	case isFolder(s.Part):
		return nil, fault.Inputf("--part %s is a folder; name one part's file, such as partitions/part-0.zst", s.Part)
	}
	model, err := models.Load(s.Model)
	if err != nil {
		return nil, err
	}
	if s.use != nil {
		if err := s.use(model); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Model, err)
		}
	}
	var graph *dataset.Graph
	switch {
	case s.Part != "" && model.Embeds:
		return nil, fault.Inputf("--part: a model that ranks compares a node with all others, and a part has only some; pass --edges")
	case model.Spec.Schema.Typed() && named == "":
		return nil, fault.Inputf("the model was trained on the tables of a database, and a row's answer needs the other tables' rows; " +
			"pass them with --tables")
	case s.Part != "":
		graph, err = readPart(s.Part, model, notes)
	case named != "":
		graph, err = s.readData(ctx, model, notes)
	default:
		graph, err = s.unnamed(ctx, model, notes, needsNodes)
	}
	if err != nil {
		return nil, err
	}
	return newPredictor(model, graph), nil
}

func isFolder(path string) bool {
	found, err := os.Stat(path)
	return err == nil && found.IsDir()
}

// checkWeighted refuses edge weights, if any were given, that a model would ignore or has never seen.
func checkWeighted(model *models.Model, name string, given bool) error {
	if given && model.Spec.NeedsEdges() && !model.Weighted() {
		return fault.Inputf("%s: the model was trained without edge weights; leave them out", name)
	}
	return nil
}

func (s Source) readData(ctx context.Context, model *models.Model, notes io.Writer) (*dataset.Graph, error) {
	if err := checkWeighted(model, "--weight-column", s.Data.WeightColumn != ""); err != nil {
		return nil, err
	}
	directed := model.Directed || model.Encoding.OfPairs() != nil && model.Encoding.HasKinds()
	if timing := model.Encoding.Timing(); timing != nil {
		directed = timing.Directed
	}
	if s.Data.Directed && !directed && model.Spec.NeedsEdges() {
		return nil, fault.Inputf("--directed: the model was trained on edges in both directions; leave the flag out")
	}
	s.Data.Notes = notes
	graph, err := model.LoadGraph(ctx, s.Data)
	if err != nil {
		return nil, err
	}
	if model.Spec.NeedsEdges() && len(graph.Adjacency.Sources) == 0 {
		fmt.Fprintln(notes, "note: the model reads each node's neighbours, and this graph has no edges")
	}
	if model.Part != nil {
		fmt.Fprintf(notes, "note: the model was trained on part %d alone; --part with that part's file repeats its run's answers\n", *model.Part)
	}
	return graph, s.checkDrift(model, graph, notes)
}

// unnamed returns the demo graph for a model that was trained on it, as training does without data.
func (s Source) unnamed(ctx context.Context, model *models.Model, notes io.Writer, needsNodes bool) (*dataset.Graph, error) {
	if demo, err := model.LoadGraph(ctx, s.Data); err == nil && model.Encoding == nil && slices.Equal(demo.Classes, model.Classes) {
		fmt.Fprintln(notes, "note: no graph is named, so this is the synthetic demo graph")
		return demo, nil
	}
	if needsNodes || model.ReadsEdges() {
		return nil, fault.Inputf("no graph is named; pass --dataset, --nodes and --edges, or --part")
	}
	return dataset.NewGraph(dataset.Dense(model.Spec.Features, nil), dataset.Edges{}, model.Directed)
}

// readPart returns a part's own nodes and the edges among them.
func readPart(path string, model *models.Model, notes io.Writer) (*dataset.Graph, error) {
	part, ids, err := partition.ReadPartWithIDs(path)
	if err != nil {
		return nil, err
	}
	if model.Part != nil && *model.Part != part.Index {
		return nil, fault.Inputf("the model was trained on part %d alone, and %s is part %d; use that part's own model", *model.Part, path, part.Index)
	}
	if model.Part != nil && !model.FitsCut(part.Fingerprint()) {
		return nil, fault.Inputf("%s is from another cut of the graph, and holds other nodes than the model was trained on; "+
			"use the part from the model's own run", path)
	}
	if part.Encoding != model.Encoding.Fingerprint() {
		return nil, fault.Inputf("the features in %s were encoded differently from the model's; use a part from the model's own run, or give the tables with --nodes", path)
	}
	if weighted := part.Adjacency.Weights != nil; model.Spec.NeedsEdges() && len(part.Adjacency.Sources) > 0 && weighted != model.Weighted() {
		return nil, fault.Inputf("of the model and %s only one has edge weights; use a part from the model's own run", path)
	}
	if model.ReadsLabels() && slices.ContainsFunc(part.Labels, func(label int32) bool { return int(label) >= len(model.Classes) }) {
		return nil, fault.Inputf("the model reads labels, and %s has classes that it lacks; use a part from the model's own run", path)
	}
	cut := dropCut(&part.Adjacency)
	fmt.Fprintf(notes, "part %d: predicting its %d own nodes with %d cut edges dropped; the halo is not loaded\n", part.Index, len(ids), cut)
	return &dataset.Graph{
		Directed: model.Directed, Adjacency: part.Adjacency, Features: part.Features, Times: part.Times, IDs: ids, Global: part.Nodes,
		Classes: model.Classes, Labels: part.Labels, Targets: part.Targets, Splits: part.Splits,
	}, nil
}

// dropCut removes the edges from nodes without a row, and counts them. Unlike
// partition.Join it works in place, which halves a small device's memory.
func dropCut(a *dataset.Adjacency) int {
	before := len(a.Sources)
	a.Remove(func(edge int32) bool { return int(a.Sources[edge]) >= a.Nodes() })
	return before - len(a.Sources)
}

func (p *predictor) find(id string) (node int32, found bool) {
	if p.graph.IDs != nil {
		node, found = p.byID()[id]
		return node, found
	}
	number, err := strconv.Atoi(id)
	return int32(number), err == nil && number >= 0 && number < p.graph.Examples() && p.graph.ID(number) == id
}

// findAll refuses an unknown id, and returns the nodes before it. role says where the ids were given.
func (p *predictor) findAll(role string, ids []string) ([]int32, error) {
	nodes := make([]int32, len(ids))
	for i, id := range ids {
		var found bool
		if nodes[i], found = p.find(id); found {
			continue
		}
		if err := p.model.Encoding.CheckKind(id); err != nil {
			return nodes[:i], fault.Inputf("%s: %w", role, err)
		}
		return nodes[:i], fault.Inputf("%s: %.60q is not the id of any of the graph's %d %ss",
			role, id, p.graph.Examples(), p.model.Encoding.Noun())
	}
	return nodes, nil
}
