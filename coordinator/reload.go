package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/partition"
)

// loadGraph reads the data and holds out the task's edges. A run that goes on from stored parts
// keeps their split and encoding, even where the data would now be given others.
func (r *run) loadGraph(ctx context.Context) (*dataset.Graph, error) {
	earlier := r.earlierParts()
	if earlier == nil {
		return r.loadAnew(ctx, r.notes)
	}
	var notes strings.Builder // held back until they are known to be true of the run
	graph, err := r.loadAnew(ctx, &notes)
	if err != nil || graph.Hash() != earlier.GraphHash {
		if same := r.reload(ctx, earlier); same != nil {
			r.sayf("keeping the split and the encoding of %s", earlier.Dir)
			return same, nil
		}
	}
	fmt.Fprint(r.notes, notes.String())
	return graph, err
}

func (r *run) loadAnew(ctx context.Context, notes io.Writer) (*dataset.Graph, error) {
	c := *r.config
	if stored := cmp.Or(r.parts, r.earlierParts()); stored != nil { // they have decided
		c.GraphFeatures, c.Inductive = config.GraphFeaturesOf(stored.Graph), stored.Graph.Inductive
	}
	if r.warm != nil {
		return r.warm.load(ctx, &c, notes)
	}
	graph, err := read(ctx, &c, notes)
	if err != nil {
		return nil, err
	}
	if err := r.holdOut(graph); err != nil {
		return nil, err
	}
	return addGraphFeatures(ctx, graph, &c, offerOf(r.given, r.config), r.heldOut.Validation, notes)
}

func (r *run) holdOut(graph *dataset.Graph) (err error) {
	if r.config.Traits().HoldsOutEdges {
		if err := graph.Adjacency.CheckSigned("--task " + r.config.Task); err != nil {
			return err
		}
	}
	whole := holdout.Graph{Edges: &graph.Adjacency, Sets: graph.Sets, ID: graph.ID, Rows: graph.Pairs}
	r.heldOut, err = task.Of(r.config.Task).HoldOut(whole, r.config.Data.SplitSeed)
	graph.Pairs = nil
	return err
}

// earlierParts returns those of the stopped run or of the teacher, or nil.
func (r *run) earlierParts() *partition.Folder {
	var dir string
	switch {
	case r.source != nil && !r.source.otherData:
		dir = r.source.folder.PartitionsOf(r.source.summary)
	case r.resuming:
		dir = r.folder.Partitions()
	default:
		return nil
	}
	parts, err := partition.Open(dir)
	if err != nil {
		return nil
	}
	return parts
}

// reload returns the graph that the parts were cut from, or nil if the data no longer gives it.
func (r *run) reload(ctx context.Context, parts *partition.Folder) *dataset.Graph {
	nodes, err := parts.ReadNodes()
	if err != nil {
		return nil
	}
	options := r.config.Data
	options.Predicting, options.Encoding = true, parts.Encoding
	graph, err := dataset.Load(ctx, options)
	if err != nil || graph.Nodes() != len(nodes.Labels) {
		return nil
	}
	sameTest := func(a, b dataset.Split) bool { return (a == dataset.Test) == (b == dataset.Test) }
	if parts.Encoding != nil && parts.Encoding.SplitColumn != "" && !slices.EqualFunc(graph.Splits, nodes.Splits, sameTest) {
		return nil
	}
	graph.Splits, graph.Split, graph.Warnings = nodes.Splits, parts.Graph.Split, parts.Warnings
	if !r.config.Traits().Supervised {
		graph.Classes, graph.Labels = parts.Classes, nodes.Labels
	}
	held := r.heldOut
	if r.holdOut(graph) != nil || graph.RemakeGraphFeatures(ctx) != nil || graph.Hash() != parts.GraphHash {
		r.heldOut = held
		return nil
	}
	return graph
}
