package coordinator

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime/debug"
	"strconv"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/dataset/schema"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/partition/metis"
)

// Load reads the data that the settings name, and adds the features that are made from its edges.
func Load(ctx context.Context, c *config.Config, offer Offer, notes io.Writer) (*dataset.Graph, error) {
	graph, err := read(ctx, c, notes)
	if err != nil {
		return nil, err
	}
	return addGraphFeatures(ctx, graph, c, offer, nil, notes)
}

func read(ctx context.Context, c *config.Config, notes io.Writer) (*dataset.Graph, error) {
	return dataset.Load(ctx, readOptions(c, notes))
}

func readOptions(c *config.Config, notes io.Writer) dataset.Options {
	options := c.Data
	options.Notes, options.LabelsOptional, options.LeaveFeatureless = notes, !c.Traits().Supervised, true
	options.FindSchema = schema.Find
	needsNoEdges := c.StudentKind == config.MLPStudent
	options.Onward = c.GraphFeatures == config.OnwardFeatures || c.GraphFeatures == config.AutoFeatures && !needsNoEdges
	return options
}

// openParts finds parts that exist already: those of --partitions, or those
// that a resumed run had finished writing.
func (r *run) openParts() (err error) {
	switch {
	case r.config.Partitions != "":
		if run := runfolder.Folder(r.config.Partitions); run.CheckBegun() == nil {
			return fault.Inputf("--partitions %s is a run; the parts that a run cuts are in %s", run, run.Partitions())
		}
		r.parts, err = partition.Open(r.config.Partitions)
	case r.resuming && !r.config.Traits().HoldsOutEdges:
		if r.parts, err = partition.Open(r.folder.Partitions()); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	if k := r.parts.Options.K; r.config.K != config.AutoK && r.config.K != k {
		return fault.Inputf("--k %d, but %s holds %d parts; leave --k out, or partition again", r.config.K, r.parts.Dir, k)
	}
	r.config.K = r.parts.Options.K
	return r.parts.Verify()
}

// prepareData leaves the parts on disk, the settings resolved, and nothing of
// the graph in memory but its node table.
func (r *run) prepareData(ctx context.Context) error {
	var err error
	if r.parts == nil {
		err = r.cutGraph(ctx)
	} else {
		err = r.adoptParts(ctx)
	}
	if err != nil {
		return err
	}
	debug.FreeOSMemory()

	graph := r.parts.Graph
	r.sayf("%s: %s, %d edges, %d features, %s; %d parts cut %.1f%% of the edges; recipe %s",
		graph.Name, graph.DescribeNodes(), graph.Edges, graph.Features, r.config.LabelType.Describe(graph.Classes), r.config.K, 100*r.parts.CutFraction, r.config.Recipe)
	if r.source != nil && r.source.summary.Graph.Hash != r.parts.GraphHash {
		return fault.Inputf("--teacher %s learnt other data, or another split of it; leave the data flags out to use the same", r.source.folder)
	}
	if r.scaling, err = r.fitScaling(); err != nil {
		return err
	}
	if r.nodes, err = r.parts.ReadNodes(); err != nil {
		return err
	}
	data := task.Data{
		Options: r.config.Options, Rows: r.rows(), ID: r.nodes.ID, Parts: r.nodes.Parts,
		Classes: r.parts.Classes, Sets: r.parts.Sets, OfRows: graph.Rows, HeldOut: r.heldOut,
		OnCards: len(r.placement.GPUs) > 0 && !r.invitesHosts(),
	}
	if graph.Schema.Typed() { // its examples are of one kind
		data.Sets, data.Others = nil, graph.Nodes-graph.Examples()
		data.OfRows, data.Keyed = true, r.parts.Encoding.OfTables().Keyed()
	}
	r.evaluator = r.config.Work().Evaluator(data)
	r.ranker, _ = r.evaluator.(task.Ranker)
	return nil
}

func (r *run) rows() task.Rows {
	return task.Rows{Labels: r.nodes.Labels, Targets: r.nodes.Targets, Splits: r.nodes.Splits}
}

// noticeableEdges take seconds to cut.
const noticeableEdges = 5_000_000

func (r *run) cutGraph(ctx context.Context) error {
	graph, err := r.loadGraph(ctx)
	if err != nil {
		return err
	}
	options, err := capacity.PartsFor(r.config, graph)
	if err != nil {
		return err
	}
	summary := graph.Summary()
	if err := r.resolve(summary, graph.Classes, options.K); err != nil {
		return err
	}
	options.BalanceTraining = capacity.BalancesTraining(r.config) // the recipe may sample
	r.enter(runfolder.Partition)
	if summary.Edges > noticeableEdges {
		r.sayf("cutting %d edges into %d parts", summary.Edges, options.K)
	}
	r.parts, err = partition.Create(ctx, r.folder.Partitions(), graph, options, metis.Split)
	if err != nil {
		return err
	}
	return r.cutEveryEdge(ctx, graph)
}

// adoptParts makes sure that ready-made parts are of the data that was named, if any was.
func (r *run) adoptParts(ctx context.Context) error {
	if r.config.SetsData() && !r.resuming {
		if data := r.config.Data; data.Dataset+data.Nodes+data.Edges+data.Tables == "" && !r.parts.Graph.Synthetic {
			return fault.Inputf("the parts in %s hold their data and its split already; leave the data flags out, "+
				"or name the data too and cut it anew", r.parts.Dir)
		}
		graph, err := r.loadGraph(ctx)
		if err != nil {
			return err
		}
		if err := r.parts.CheckGraph(graph); err != nil {
			return err
		}
		r.parts.Warnings = graph.Warnings // older parts hold none
	}
	return r.resolve(r.parts.Graph, r.parts.Classes, r.parts.Options.K)
}

// configFor applies the recipe for a cut into k parts.
func (r *run) configFor(given config.Given, graph dataset.Summary, k int) (*config.Config, error) {
	c, err := given.Resolve(graph)
	if err == nil {
		c.K, c.Workers = k, len(r.placement.Cores)
	}
	return c, err
}

// resolve applies the recipe, refuses what the data rules out, and records the result. While a
// race is to choose the settings, the record is what was given, from which a resumed run finds the same race.
func (r *run) resolve(graph dataset.Summary, classes []string, k int) error {
	c, err := r.configFor(r.given, graph, k)
	if err != nil {
		return err
	}
	r.config = c
	if err := CheckModels(c, graph, classes); err != nil {
		return err
	}
	if r.source != nil {
		if err := r.source.checkSettings(c); err != nil {
			return err
		}
	}
	if r.warm != nil {
		if err := r.warm.check(c.TeacherSpec(graph)); err != nil {
			return err
		}
	}
	r.race, err = r.given.Race(graph, func(trial *config.Config) bool { return CheckModels(trial, graph, classes) == nil })
	if err != nil {
		return err
	}
	if len(r.race.Trials) > 1 {
		layout := config.Values{"k": strconv.Itoa(k), "workers": strconv.Itoa(c.Workers)}
		return runfolder.WriteFile(r.folder.Config(), r.given.With(layout).Write)
	}
	return runfolder.WriteFile(r.folder.Config(), c.Values().Portable().Write)
}
