// Package dataflags declares the flags that say which data a command reads.
package dataflags

import (
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/dataset"
)

// Bind adds the data flags to flags. They write to o, whose values are their defaults.
func Bind(flags *pflag.FlagSet, o *dataset.Options) {
	text := func(value *string, name, usage string) { flags.StringVar(value, name, *value, usage) }
	text(&o.Dataset, "dataset", "cora, citeseer, pubmed, arxiv, products, or the `path` of a GraphML, GEXF, GML or "+
		"Matrix Market file, an .npz, a Planetoid folder, an OGB folder or zip (default: a synthetic demo graph)")
	text(&o.DataDir, "data-dir", "`folder` where named data sets are looked for, then downloaded to (default: kerf in your cache folder)")
	text(&o.DataMirror, "data-mirror", "`URL` of a folder to download named data sets from, instead of their homes")
	flags.Var(&paths{first: &o.Nodes, more: &o.MoreNodes}, "nodes",
		"`table` with a row per node: CSV, TSV or Parquet, plain, .gz or .zst; repeat the flag, or name a folder of parts, to append")
	flags.Var(&paths{first: &o.Edges, more: &o.MoreEdges}, "edges",
		"`table` with a row per edge; repeat the flag, or name a folder of parts, to append")
	flags.Var(&paths{first: &o.Features, more: &o.MoreFeatures}, "features",
		"more features: a table keyed by id, an .npy or a JSON `file` of feature indices; repeat the flag, or name a folder of parts, to append")
	flags.Var(&paths{first: &o.Tables, more: &o.MoreTables}, "tables", "`folder` of a database's tables, or one table; may be repeated")
	text(&o.Target, "target", "with --tables, the label to learn, as `TABLE.COLUMN`")
	text(&o.Schema, "schema", "with --tables, a YAML `file` of keys and times, as \"coordinator schema\" writes it (default: as names and values show)")
	text(&o.TextEncoding, "text-encoding", "`name` of the tables' encoding, such as windows-1252 (default: UTF-8)")
	text(&o.IDColumn, "id-column", "`column` of the nodes' ids (default: id, node or nodeId, else the first)")
	text(&o.LabelColumn, "label-column", "`column` of the labels to learn")
	flags.Var(labelType{&o.LabelType}, "label-type", "a label is one of several classes, an amount, or any number of tags, as a|b, a;b or a list")
	text(&o.SplitColumn, "split-column", "`column` that says train, val or test (default: split)")
	text(&o.SourceColumn, "source-column", "`column` of the edges' sources (default: source, src or from, else the first)")
	text(&o.TargetColumn, "target-column", "`column` of the edges' targets (default: target, dst or to, else the second)")
	text(&o.WeightColumn, "weight-column", "`column` of the edges' weights; repeated edges add up")
	text(&o.TimeColumn, "time-column", "`column` of the nodes' or rows' times: the oldest train, and each sees nothing later than itself")
	text(&o.EdgeTimeColumn, "edge-time-column", "with --time-column, `column` of the edges' own times, or none (default: the one that holds times)")
	flags.StringSliceVar(&o.EdgeFeatures, "edge-features", o.EdgeFeatures, "`columns` of the edges that give features to their ends; * is all")
	text(&o.LabelDelay, "label-delay", "with --tables or --task edge, how long after its row's time a label is known, "+
		"a `duration` such as 0 or 30d (default: no row reads another's label)")
	flags.Var(words{&o.Unlabelled}, "unlabelled", "`words` among the labels that mean \"not known\"; --unlabelled= says that there are none")
	flags.StringSliceVar(&o.IgnoreColumns, "ignore-columns", o.IgnoreColumns, "`columns` that must not become features")
	flags.VarPF(optionalBool{&o.Bipartite}, "bipartite", "",
		"sources and targets are two kinds of node, each with its own ids; =false says that they are one (default: as the data shows)",
	).NoOptDefVal = "true"
	flags.BoolVar(&o.EdgesAsGiven, "edges-as-given", o.EdgesAsGiven, "accept edges that look like a mistake, such as an end named NA")
	flags.BoolVar(&o.DropDangling, "drop-dangling", o.DropDangling, "leave out edges to unknown nodes instead of refusing them")
	flags.BoolVar(&o.Directed, "directed", o.Directed, "messages flow from source to target only")
	flags.Uint64Var(&o.SplitSeed, "split-seed", o.SplitSeed, "seed of the 60/20/20 split when the data has none")
	flags.IntVar(&o.SplitIndex, "split-index", o.SplitIndex, "which split, from 0, when the data has several")
}
