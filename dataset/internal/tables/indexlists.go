package tables

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// indexLists collects each node's features that are 1.
type indexLists struct {
	index  *idIndex
	byNode [][]int32
	width  int
}

// read adds a file of the form {"id": [index, ...], ...}.
func (l *indexLists) read(path string, text io.Reader, o *Options) error {
	const form = `each id should have a list of feature indices, as in {"a": [3, 17]}`
	decoder := json.NewDecoder(text)
	if l.byNode == nil {
		l.byNode = make([][]int32, len(l.index.ids))
	}
	longest := 0
	opening, err := decoder.Token()
	if err == nil && opening != json.Delim('{') {
		return fault.Inputf("%s is not one JSON object; %s", path, form)
	}
	for err == nil && decoder.More() {
		var key json.Token
		if key, err = decoder.Token(); err != nil {
			break
		}
		id, _ := key.(string)
		var cell json.RawMessage
		if err = decoder.Decode(&cell); err != nil {
			break
		}
		if string(cell) == "null" {
			continue
		}
		list, listed, err := columns.ParseIndices(string(cell))
		if err != nil {
			return fault.Inputf("%s, id %.60q: %.60q %w; %s", path, id, strings.Join(strings.Fields(string(cell)), " "), err, form)
		}
		longest = max(longest, listed)
		if listed > 0 {
			l.width = max(l.width, int(list[len(list)-1])+1)
		}
		switch node := l.index.find(id); {
		case node < 0 && !o.DropDangling && !o.Predicting:
			return fault.Inputf("%s: id %.60q is not a node%s; fix it or pass --drop-dangling", path, id, Lookalike(id, l.index.ids))
		case node < 0:
		case l.byNode[node] != nil:
			return fault.Inputf("%s: id %.60q comes twice; keep one list for each node", path, id)
		default:
			l.byNode[node] = list
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err != nil {
		return fault.Inputf("%s is not whole JSON near byte %d: %w", path, decoder.InputOffset(), err)
	}
	if decoder.More() || !o.Predicting && (l.width == 0 || l.width <= 2 && longest > 2) {
		return fault.Inputf("%s: in one JSON object, %s; pass lists of values as a table or an .npy", path, form)
	}
	return nil
}

func (l *indexLists) matrix(o *Options) (graph.Features, error) {
	f := graph.Features{Cols: l.width, Offsets: []int32{0}}
	absent := 0
	for _, list := range l.byNode {
		if list == nil {
			absent++
		}
		if len(f.Columns) > arrays.MaxValues-len(list) {
			return f, arrays.ErrTooManyValues
		}
		f.Columns = append(f.Columns, list...)
		f.Offsets = append(f.Offsets, int32(len(f.Columns)))
	}
	f.Rows, f.Values = len(l.byNode), slices.Repeat([]float32{1}, len(f.Columns))
	return f, noteAbsent(absent, len(l.byNode), o)
}
