// Package database is the user's tables in memory: features encoded, keys resolved to row numbers, and times in one unit.
package database

import (
	"math"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// None is the row of a foreign key that is empty, or that names a missing row.
const None = -1

// Never is the time of a row whose time is missing. No other row may read it.
var Never = math.Inf(1)

// Database is some tables, one of which has the labels.
type Database struct {
	// Tables are in the order of Encoding.Database.Tables, and so the same in prediction as in training.
	Tables []*Table
	// Target is the place of the table that has the labels.
	Target int
	// Labelled has a node for each row of that table, in order, and neither edges nor features: only the Labels,
	// Targets, Classes, Splits and Split. It has Times if the table has, and in training then Stages too.
	Labelled *loading.Graph
	// TrainingEnd is the time of the last training row; +Inf if the target has no times, and in prediction.
	// No encoding depends on a later row.
	TrainingEnd float64
	// Encoding is what the model stores. In prediction it is the model's own.
	Encoding *columns.Encoding
}

// Table is one type of row. A key without a table of its own is a Table of its values, without features, times or keys.
type Table struct {
	Name string
	Rows int
	// IDs are the cells of the key, or nil without one.
	IDs []string
	// Times says from when on each row is known, and is nil for a table that always is. Dates are microseconds from
	// 1970. A row that has only a day counts from that day's end, if the target's rows have clocks.
	Times []float64
	// Features has a row for each, and may have no columns. No key, time, label or split is among them.
	Features graph.Features
	// Keys are in the order of the table's encoding.
	Keys []ForeignKey
}

// ForeignKey is a column that names rows of a table, which may be its own.
type ForeignKey struct {
	Column string
	// To is that table's place among the Tables.
	To int
	// Rows has, for each row, the one that it names, or None.
	Rows []int32
}
