// Package relational makes a typed graph of a database. Each table is a type of node, and the target's rows are the
// examples. A node hears its parents and its latest children, and an example also the latest rows of longer paths,
// such as the votes on its user's posts. All the rows of those paths are summed up among the example's features.
//
// Time lies in the graph. Every row asks as of its own time, and a path's row is known only once it and all the rows
// on the way to it are. So times never fall along an edge, and nothing sees its future at any depth. A row without
// a time is earlier than all others. If the examples have no times, every row asks as of the end of the data.
package relational

import (
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// always is the time of a row that has none.
var always = math.Inf(-1)

type builder struct {
	*database.Database
	schema *columns.DatabaseEncoding
	plan   *columns.GraphPlan
	// timed says that the examples have times. If not, all rows ask at the end, which is the latest time in any table.
	timed    bool
	end      float64
	order    []int32 // the examples, oldest first
	training []int32 // those of them that train
	// questions says that no path may lead through other examples.
	questions bool
	trails    map[string]*trail
}

// Build returns a database's graph. In training it first decides the plan, from no row that is later than the last
// training example, and stores it in the database's encoding.
func Build(ctx context.Context, db *database.Database, o *loading.Options) (*loading.Graph, error) {
	b := newBuilder(db)
	fitting := b.plan == nil
	if fitting {
		b.fitPlan()
	}
	features, err := b.describeExamples(ctx, fitting)
	if err != nil {
		return nil, err
	}
	if features.Cols == 0 {
		return nil, fault.Inputf("%s has no column to learn from, and no key that leads to a row as of its time; "+
			"add the other tables with --tables, or name the keys with --schema", b.schema.Target)
	}
	w := b.weave(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if fitting {
		w.dropUntrained()
		b.report(o)
	} else {
		b.warnOfMissingPast(o)
	}
	g, err := w.graph(features)
	if err != nil {
		return nil, err
	}
	w.label(g)
	g.IDs = w.ids(!fitting || !b.timed)
	return g, nil
}

func newBuilder(db *database.Database) *builder {
	b := &builder{Database: db, schema: db.Encoding.Database, plan: db.Encoding.Database.Graph, trails: map[string]*trail{}}
	examples := b.Tables[b.Target]
	b.timed, b.order = examples.Times != nil, graph.Span(0, examples.Rows)
	if b.timed {
		history.SortByTime(b.order, examples.Times)
	} else if times := b.allTimes(); len(times) > 0 {
		b.end = slices.Max(times)
	}
	b.training = slices.DeleteFunc(slices.Clone(b.order), func(example int32) bool { return b.Labelled.Splits[example] != graph.Train })
	return b
}

// allTimes returns those of all rows that have one.
func (b *builder) allTimes() (times []float64) {
	for _, t := range b.Tables {
		times = append(times, t.Times...)
	}
	return slices.DeleteFunc(times, func(time float64) bool { return math.IsInf(time, 0) })
}

// timeOf returns from when on a row is known.
func (b *builder) timeOf(table int, row int32) float64 {
	if times := b.Tables[table].Times; times != nil {
		return times[row]
	}
	return always
}

// now returns the time as of which a row asks.
func (b *builder) now(table int, row int32) float64 {
	if b.timed {
		return b.timeOf(table, row)
	}
	return b.end
}

// climb follows some keys from a row. It returns the row at which they end, or None, and the latest time on the way.
func (b *builder) climb(table int, row int32, keys []int) (entity int32, known float64) {
	known = always
	for _, key := range keys {
		foreign := &b.Tables[table].Keys[key]
		table, row = foreign.To, foreign.Rows[row]
		if row == database.None {
			return row, database.Never
		}
		known = max(known, b.timeOf(table, row))
	}
	return row, known
}

// entityOf returns the row that a path's Up leads to, or None if the asking row cannot know it yet.
func (b *builder) entityOf(table int, row int32, path *columns.Path) int32 {
	entity, known := b.climb(table, row, path.Up)
	if known > b.now(table, row) {
		return database.None
	}
	return entity
}
