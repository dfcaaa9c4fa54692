package dataset

import (
	"math"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// idIndex finds a node by its id. Ids are text, but most are numerals, which
// are several times faster to look up by their value.
type idIndex struct {
	small []int32 // node+1 by numeral
	large map[uint64]int32
	other map[string]int32
}

func newIDIndex(nodes int) *idIndex {
	return &idIndex{make([]int32, 4*nodes+1024), map[uint64]int32{}, map[string]int32{}}
}

// numeral returns the value of an id that is the only way to write it: 7, but not 007.
func numeral(id string) (value uint64, ok bool) {
	if id == "" || len(id) > 19 || id[0] == '0' && len(id) > 1 {
		return 0, false
	}
	for i := range len(id) {
		digit := id[i] - '0'
		if digit > 9 {
			return 0, false
		}
		value = value*10 + uint64(digit)
	}
	return value, true
}

// find returns -1 for an unknown id.
func (x *idIndex) find(id string) int32 {
	switch value, ok := numeral(id); {
	case !ok:
		return x.other[id] - 1
	case value < uint64(len(x.small)):
		return x.small[value] - 1
	default:
		return x.large[value] - 1
	}
}

func (x *idIndex) add(id string, node int) {
	switch value, ok := numeral(id); {
	case !ok:
		x.other[id] = int32(node + 1)
	case value < uint64(len(x.small)):
		x.small[value] = int32(node + 1)
	default:
		x.large[value] = int32(node + 1)
	}
}

// readIDs refuses an empty or a repeated id.
func readIDs(f *field) ([]string, *idIndex, error) {
	ids := f.cells(nil)
	// The ids move into one string, so that the table's memory can go.
	joined := strings.Clone(strings.Join(ids, ""))
	index := newIDIndex(len(ids))
	for node, id := range ids {
		id, joined = joined[:len(id)], joined[len(id):]
		if id == "" {
			return nil, nil, f.errorf(node, "is an empty id; give the node one, or delete the row")
		}
		if earlier := index.find(id); earlier >= 0 {
			return nil, nil, f.errorf(node, "repeats the id of line %d; keep one row for each node, or name the ids with --id-column",
				f.sheet.Line(int(earlier)))
		}
		ids[node] = id
		index.add(id, node)
	}
	return ids, index, nil
}

// findAll looks up a block's column. The look-ups by value come in a loop of
// their own, short enough for the processor to wait for several cache misses at once.
func (x *idIndex) findAll(b *table.Block, column int) []int32 {
	const isText = math.MaxUint64
	nodes, values := make([]int32, b.Rows()), make([]uint64, b.Rows())
	for row := range nodes {
		id := b.Cell(row, column)
		var ok bool
		if values[row], ok = numeral(id); !ok {
			nodes[row], values[row] = x.other[id]-1, isText
		}
	}
	for row, value := range values {
		if value < uint64(len(x.small)) {
			nodes[row] = x.small[value] - 1
		} else if value != isText {
			nodes[row] = x.large[value] - 1
		}
	}
	return nodes
}
