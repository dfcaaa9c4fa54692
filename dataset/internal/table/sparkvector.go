package table

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// The leaves of the struct in which Spark ML saves a vector, sparse or dense.
const (
	vectorType = iota // 0 for sparse, 1 for dense
	vectorSize
	vectorIndices
	vectorValues
	vectorLeaves
)

var vectorSuffixes = [vectorLeaves]string{".type", ".size", ".indices", ".values"}

// joinVectors makes one column of each vector's leaves.
func joinVectors(leaves []parquetColumn) (columns []parquetColumn) {
	for len(leaves) > 0 {
		name := strings.TrimSuffix(leaves[0].name, vectorSuffixes[vectorType])
		parts := leaves[:min(len(leaves), vectorLeaves)]
		named := slices.EqualFunc(parts, vectorSuffixes[:], func(c parquetColumn, suffix string) bool { return c.name == name+suffix })
		if named && !parts[vectorType].list && parts[vectorValues].list {
			columns, leaves = append(columns, parquetColumn{name: name, vector: parts}), leaves[vectorLeaves:]
		} else {
			columns, leaves = append(columns, leaves[0]), leaves[1:]
		}
	}
	return columns
}

// appendVector takes a row from the first of some leaves, and writes its vector as Spark prints it: [1,0,3] or (3,[0,2],[1,3]).
func (c *parquetColumn) appendVector(text []byte, leaves [][]parquet.Value) []byte {
	var parts [vectorLeaves][]parquet.Value
	for i := range parts {
		parts[i] = cutRow(&leaves[i])
	}
	appendList := func(part int) []byte {
		if parts[part][0].IsNull() {
			return append(text, "[]"...)
		}
		return c.vector[part].appendCell(text, parts[part])
	}
	switch kind := parts[vectorType][0]; {
	case kind.IsNull():
		return text
	case kind.Int32() != 0:
		return appendList(vectorValues)
	}
	text = append(c.vector[vectorSize].appendCell(append(text, '('), parts[vectorSize]), ',')
	text = append(appendList(vectorIndices), ',')
	return append(appendList(vectorValues), ')')
}
