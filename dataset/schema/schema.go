// Package schema proposes the keys and times of a database's tables, and reads and writes them as YAML. Only training
// needs it: a model remembers its schema.
package schema

import (
	"context"
	"io"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/dataset/internal/inference"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Find is the FindSchema of options that train on Tables. It follows their Schema, proposes what that leaves open, and
// refuses where two readings are possible.
var Find dataset.SchemaFinder = find

func find(sources []loading.Source, o *loading.Options) ([]loading.TableSchema, error) {
	proposal, err := inference.Propose(sources, o)
	if err != nil {
		return nil, err
	}
	return proposal.Settle()
}

// Write writes what would be assumed of the options' Tables, as a file for their Schema. They need no Target.
func Write(ctx context.Context, w io.Writer, options dataset.Options) error {
	if options.Tables == "" {
		return fault.Inputf("--tables is missing; name a folder of tables, or each of them")
	}
	o := &loading.Options{Flags: loading.Flags(options)}
	sources, err := tables.ReadSources(ctx, o)
	if err != nil {
		return err
	}
	proposal, err := inference.Propose(sources, o)
	if err != nil {
		return err
	}
	return proposal.Write(w)
}
