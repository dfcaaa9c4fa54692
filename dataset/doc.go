// Package dataset holds a graph in memory and reads one from files: benchmark
// archives, or the user's own tables of nodes and edges.
//
// [Load] reads whatever its [Options] name. [NewGraph] makes a graph from
// slices. An [Encoding] turns a table's columns into features, the same way in
// training and in prediction.
package dataset
