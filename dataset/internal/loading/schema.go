package loading

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Source is one table of a database, as its file has it.
type Source struct {
	Name string
	*table.Sheet
}

// TableSchema gives the columns of one table their roles. It has no Columns yet.
type TableSchema struct {
	columns.TableEncoding
	Ignored []Ignored
}

// Ignored is a column that must not become a feature.
type Ignored struct{ Column, Reason string }

// SchemaFinder returns the schema of the tables that a model is to learn from, and of those that their keys imply.
type SchemaFinder func(sources []Source, o *Options) ([]TableSchema, error)

// TablePaths returns the values of --tables.
func (f *Flags) TablePaths() []string { return slices.Concat([]string{f.Tables}, f.MoreTables) }

// SourceNames returns a table that finds the sources by name, in any letter case and punctuation.
func SourceNames(sources []Source) *table.Table {
	names := &table.Table{}
	for _, source := range sources {
		names.Names = append(names.Names, source.Name)
	}
	return names
}

// CutTable splits TABLE.COLUMN, either of which may have dots. It returns -1 if it begins with no table's name.
func CutTable(sources []Source, name string) (source int, column string) {
	names := SourceNames(sources)
	for dot := strings.LastIndex(name, "."); dot > 0; dot = strings.LastIndex(name[:dot], ".") {
		if source = names.Find(name[:dot]); source >= 0 {
			return source, name[dot+1:]
		}
	}
	return -1, ""
}

// FindTarget returns the places of the table and the column that --target names.
func (o *Options) FindTarget(sources []Source) (source, column int, err error) {
	source, name := CutTable(sources, o.Target)
	if source < 0 {
		return 0, 0, fault.Inputf("--target %q: write TABLE.COLUMN, where TABLE is one of %s",
			o.Target, table.ListNames(SourceNames(sources).Names))
	}
	if column = sources[source].Find(name); column < 0 {
		return 0, 0, fault.Inputf("--target %q: %s has no such column; its columns are %s",
			o.Target, sources[source].Path, table.ListNames(sources[source].Names))
	}
	return source, column, nil
}

// validateForTables refuses what a database's schema says instead, and a model of other data.
func (o *Options) validateForTables() error {
	trained := o.Encoding.OfTables()
	switch {
	case o.Tables == "" && trained != nil:
		return fault.Inputf("the model was trained on the tables of a database; pass them with --tables")
	case o.Tables == "":
		return fault.Inputf("--target and --schema describe the tables of a database; pass them with --tables")
	case o.Predicting && trained == nil:
		return fault.Inputf("--tables: the model was not trained on the tables of a database; pass its data as in training")
	case cmp.Or(o.Dataset, o.Nodes, o.Edges, o.Features) != "":
		return fault.Inputf("pass either --tables, or --dataset, --nodes, --edges and --features")
	case o.EdgeRows || o.Pairs || o.LabelsOptional && !o.Predicting:
		return fault.Inputf("--tables learns the label that --target names, for the rows of any table; leave --task out")
	case o.LabelColumn != "":
		return fault.Inputf("with --tables, name the label as --target TABLE.COLUMN, not with --label-column")
	case cmp.Or(o.IDColumn, o.SourceColumn, o.TargetColumn, o.WeightColumn, o.TimeColumn, o.EdgeTimeColumn) != "",
		len(o.EdgeFeatures) > 0, o.Bipartite != nil, o.Directed && trained == nil:
		return fault.Inputf("with --tables, each table's key, time and foreign keys are found, or given by --schema; " +
			"leave out the flags for the columns of nodes and edges, --bipartite and --directed")
	case o.SplitIndex != 0:
		return o.CheckSplitIndex(o.Tables, 1)
	case trained != nil:
		return o.Encoding.Validate()
	case o.Target == "":
		return fault.Inputf("--tables needs --target TABLE.COLUMN, the label to learn")
	case o.FindSchema == nil:
		return fault.Inputf("to train on Tables, set the options' FindSchema to schema.Find")
	}
	return nil
}
