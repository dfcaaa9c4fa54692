package tables

import (
	"hash/maphash"
	"math/bits"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// idIndex finds a node by its id. Reading edges is mostly waiting for this
// memory, and a map waits for one look-up at a time; findAll overlaps hundreds.
type idIndex struct {
	ids   []string
	small []int32  // node+1 by key, for ids that are small numerals
	slots []idSlot // the others: open addressing, at most half full
	shift int
	seed  maphash.Seed
	// size is the logarithm of the slots that there is room for. They, and small, are set aside only when an id needs them.
	size int
}

type idSlot struct {
	key  uint64
	node int32 // node+1, or 0 when empty
}

// hashedKey marks a key that other ids may share. A key without it is a numeral's value.
const hashedKey = 1 << 63

func newIDIndex(nodes int) *idIndex {
	return &idIndex{
		ids: make([]string, 0, nodes), slots: make([]idSlot, 1), shift: 64,
		seed: maphash.MakeSeed(), size: bits.Len(uint(2*nodes + 8)),
	}
}

// makeRoom sets aside the memory in which a key belongs.
func (x *idIndex) makeRoom(key uint64) {
	switch isSmall := key < 2<<x.size; {
	case isSmall && key >= uint64(len(x.small)):
		x.small = append(x.small, make([]int32, int(key)+1-len(x.small))...)
	case !isSmall && len(x.slots) == 1:
		x.slots, x.shift = make([]idSlot, 1<<x.size), 64-x.size
	}
}

// key takes a numeral's value only if no other id has it: 7, but not 007.
func (x *idIndex) key(id string) uint64 {
	var value uint64
	numeral := id != "" && len(id) <= 18 && (id[0] != '0' || len(id) == 1)
	for i := 0; numeral && i < len(id); i++ {
		digit := id[i] - '0'
		value, numeral = value*10+uint64(digit), digit <= 9
	}
	if numeral {
		return value
	}
	return maphash.String(x.seed, id) | hashedKey
}

// home is where the search for a key starts (Fibonacci hashing).
func (x *idIndex) home(key uint64) int { return int(key * 0x9e3779b97f4a7c15 >> x.shift) }

// entry returns where the id's node+1 is, or would go.
func (x *idIndex) entry(key uint64, id string) (node *int32, slot *idSlot) {
	if key < uint64(len(x.small)) {
		return &x.small[key], nil
	}
	for at := x.home(key); ; at = (at + 1) & (len(x.slots) - 1) {
		if slot = &x.slots[at]; slot.node == 0 || slot.key == key && (key < hashedKey || x.ids[slot.node-1] == id) {
			return &slot.node, slot
		}
	}
}

// find returns -1 for an unknown id.
func (x *idIndex) find(id string) int32 {
	node, _ := x.entry(x.key(id), id)
	return *node - 1
}

// add gives a new id the next node, and returns the id's node.
func (x *idIndex) add(id string) int {
	if 2*len(x.ids) >= 1<<x.size {
		larger := newIDIndex(len(x.ids))
		for _, known := range x.ids {
			larger.add(known)
		}
		*x = *larger
	}
	key := x.key(id)
	x.makeRoom(key)
	node, slot := x.entry(key, id)
	if *node == 0 {
		x.ids = append(x.ids, id)
		*node = int32(len(x.ids))
		if slot != nil {
			slot.key = key
		}
	}
	return int(*node) - 1
}

// findAll looks up a block's column. The first guess at each node is loaded in
// a loop of its own, in which no load waits for another.
func (x *idIndex) findAll(b *table.Block, column int) []int32 {
	const batch = 256
	var ids [batch]string
	var keys [batch]uint64
	var guesses [batch]idSlot
	nodes := make([]int32, b.Rows())
	for first := 0; first < len(nodes); first += batch {
		found := nodes[first:min(first+batch, len(nodes))]
		for i := range found {
			ids[i] = b.Cell(first+i, column)
			keys[i] = x.key(ids[i])
		}
		for i, key := range keys[:len(found)] {
			if key < uint64(len(x.small)) {
				guesses[i] = idSlot{key, x.small[key]}
			} else {
				guesses[i] = x.slots[x.home(key)]
			}
		}
		for i, key := range keys[:len(found)] {
			found[i] = guesses[i].node - 1
			if guesses[i].key != key || key >= hashedKey && x.ids[found[i]] != ids[i] {
				node, _ := x.entry(key, ids[i])
				found[i] = *node - 1
			}
		}
	}
	return nodes
}

// readIDs refuses an empty or a repeated id.
func readIDs(f *columns.Field) (*idIndex, error) {
	cells := f.Cells(nil)
	// The ids move into one string, so that the table's memory can go.
	joined := strings.Clone(strings.Join(cells, ""))
	index := newIDIndex(len(cells))
	for node, id := range cells {
		id, joined = joined[:len(id)], joined[len(id):]
		if id == "" {
			return nil, f.Errorf(node, "is an empty id; give the node one, or delete the row")
		}
		switch earlier := index.add(id); {
		case earlier == node:
		case isRounded(id):
			return nil, f.Errorf(node, roundedCause)
		default:
			return nil, f.Errorf(node, "repeats the id of %s; keep one row for each node, or name the ids with --id-column",
				strings.TrimPrefix(f.Sheet.Place(f.Sheet.Line(earlier)), f.Sheet.Path+" "))
		}
	}
	return index, nil
}
